# Histogram-based outlier score.
model:
  _target_: esabench.detectors.hbos.Hbos
  n_bins: 50  # in each channel's histogram
  alpha: 0.1  # added to each density
  tol: 0.5  # bin widths beyond the range that still count as its edge
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
