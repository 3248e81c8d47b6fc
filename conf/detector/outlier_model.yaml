# Any pyod or scikit-learn outlier model; set detector.model.estimator._target_.
model:
  _target_: esabench.detectors.outlier_model.OutlierModel
  estimator:
    _target_: sklearn.neighbors.LocalOutlierFactor
  window: 1  # the rows that it reads at once
  standardize: true  # false: give the estimator raw values
  max_train_rows: 100000  # null: all
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
