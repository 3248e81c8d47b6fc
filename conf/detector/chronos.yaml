# The error of a pretrained Chronos forecaster, which is never trained. Needs esabench[chronos]. Not in the paper.
model:
  _target_: esabench.detectors.chronos.Chronos
  name: amazon/chronos-bolt-small  # a name on the Hugging Face hub, or a folder
  context: 512  # rows that a forecast reads
  horizon: 64  # rows that a forecast gives
  window: 32  # errors in a score
  calibration_rows: 50000  # the last training rows, which set each channel's unit
  batch_size: 64  # forecasts at once
threshold:
  _target_: esabench.thresholds.Fixed
  level: 2  # scores above this are flagged
