# A temporal convolutional network's forecast error. Not in the paper.
model:
  _target_: esabench.detectors.networks.tcn.Tcn
  window: 32  # the rows that a forecast reads
  horizon: 16  # rows from the window's end to the row that is forecast
  units: 32  # the width of each layer
  smoothing: 6  # the latest rows whose errors are averaged
  batch_size: 16  # windows in a training step
  learning_rate: 0.003  # Adam's
  max_epochs: ${oc.select:mission.presets.max_epochs,50}  # training ends here at the latest
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 5  # epochs without a drop in validation loss before training stops
threshold:
  _target_: esabench.thresholds.SharedLevel
  quantile: 0.999  # of the nominal training rows' largest scores
  margin: 0.3  # above that quantile, in its distances from the median
