# A raw value far outside its channel's nominal range. Not in the paper.
model:
  _target_: esabench.detectors.robust_limits.RobustLimits
threshold:
  _target_: esabench.thresholds.Fixed
  level: 1.5  # scores above this are flagged
