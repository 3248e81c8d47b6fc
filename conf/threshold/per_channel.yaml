# A level for each channel, from its own nominal training scores.
_target_: esabench.thresholds.PerChannel
quantile: 0.999  # of each channel's nominal training scores
margin: 1.0  # above that quantile, in its distances from the median
given: null  # levels that are not learned, such as {channel_41:6}
