# A time-series detector of pyod, aeon, dtaianomaly or TSB-AD; set detector.model.estimator._target_.
model:
  _target_: esabench.detectors.series_model.SeriesModel
  estimator:
    _target_: null
  python: null  # another environment's bin/python; null: it runs here
  protocol: null  # split, joined or transductive; null: as its library runs it
  standardize: null  # null: true, but false for TSB-AD
  max_train_rows: 100000  # the latest; null: all
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
