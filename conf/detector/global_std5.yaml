model:
  _target_: esabench.detectors.global_std.GlobalStd
threshold:
  _target_: esabench.thresholds.Fixed
  level: 5
