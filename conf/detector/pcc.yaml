# Principal component classifier.
model:
  _target_: esabench.detectors.pcc.Pcc
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
