# Isolation forest.
model:
  _target_: esabench.detectors.iforest.IsolationForest
  n_estimators: 100  # trees
  max_samples: 256  # training rows for each tree
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
