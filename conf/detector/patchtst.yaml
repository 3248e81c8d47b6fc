# PatchTST, a transformer's forecast from patches of each channel. Not in the paper.
model:
  _target_: esabench.detectors.networks.patchtst.PatchTst
  window: 64  # the rows that a forecast reads
  patch: 16  # the rows in a token
  horizon: 16  # rows from the window's end to the row that is forecast
  units: 16  # the width of a token
  heads: 1  # of attention
  layers: 1  # of attention
  smoothing: 6  # the latest rows whose errors are averaged
  batch_size: 32  # windows in a training step
  learning_rate: 0.003  # Adam's
  max_epochs: ${oc.select:mission.presets.max_epochs,50}  # training ends here at the latest
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 5  # epochs without a drop in validation loss before training stops
threshold:
  _target_: esabench.thresholds.SharedLevel
  quantile: 0.999  # of the nominal training rows' largest scores
  margin: 0.3  # above that quantile, in its distances from the median
