# Each channel's distance from its mean, at 5 standard deviations.
model:
  _target_: esabench.detectors.global_std.GlobalStd
threshold:
  _target_: esabench.thresholds.Fixed
  level: 5  # scores above this are flagged
