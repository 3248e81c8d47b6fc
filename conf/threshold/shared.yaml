# One level for all channels, from the nominal training rows' largest scores.
_target_: esabench.thresholds.SharedLevel
quantile: 0.999  # of those scores
margin: 0.3  # above that quantile, in its distances from the median
