# Histogram-based outlier score.
model:
  _target_: esabench.detectors.hbos.Hbos
  n_bins: 50
  alpha: 0.1
  tol: 0.5
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
