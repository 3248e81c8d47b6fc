# The level for a stated rate of false alarms, from training rows that the model has not seen.
_target_: esabench.thresholds.Calibrated
false_alarms: 1  # to expect in each span of per
per: 30d  # a span of time
held_out: 0.25  # the last share of the training rows
per_channel: false  # true: a level for each channel
