# Isolation forest on windows of 17 rows.
model:
  _target_: esabench.detectors.iforest.IsolationForest
  n_estimators: 200
  max_samples: 256
  window: 17
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
