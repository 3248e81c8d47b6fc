model:
  _target_: esabench.detectors.iforest.IsolationForest
  n_estimators: 200
  max_samples: 256
  window: 17
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
