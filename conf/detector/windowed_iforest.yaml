# Isolation forest on windows of 17 rows.
model:
  _target_: esabench.detectors.iforest.IsolationForest
  n_estimators: 200  # trees
  max_samples: 256  # training rows for each tree
  window: 17  # the rows that it reads at once
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
