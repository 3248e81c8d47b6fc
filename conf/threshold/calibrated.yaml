# The level for a stated rate of false alarms, from training rows that the model has not seen.
_target_: esabench.thresholds.Calibrated
false_alarms: 1
per: 30d
held_out: 0.25  # the last share of the training rows
per_channel: false
