# Each channel's distance from its mean, at 3 standard deviations.
model:
  _target_: esabench.detectors.global_std.GlobalStd
threshold:
  _target_: esabench.thresholds.Fixed
  level: 3  # scores above this are flagged
