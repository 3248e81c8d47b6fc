# Peaks over threshold: a level from the fitted tail of the nominal training scores.
_target_: esabench.thresholds.PeaksOverThreshold
risk: 1.0e-05  # that a nominal row is flagged
quantile: 0.98  # where the tail begins
