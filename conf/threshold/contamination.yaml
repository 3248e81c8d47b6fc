# The level that flags as large a share of the training rows as is labelled.
_target_: esabench.thresholds.Contamination
share: null  # null: the share of labelled training rows, or 0.001 if there are none
