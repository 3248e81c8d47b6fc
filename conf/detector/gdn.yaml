# GDN, a forecast by attention over a learned graph of the channels. Not in the paper.
model:
  _target_: esabench.detectors.networks.gdn.Gdn
  window: 15  # the rows that a forecast reads
  units: 32  # the width of a channel's embedding
  neighbours: 8  # of a channel in the graph
  smoothing: 6  # the latest rows whose errors are averaged
  batch_size: 64  # windows in a training step
  learning_rate: 0.003  # Adam's
  max_epochs: ${oc.select:mission.presets.max_epochs,50}  # training ends here at the latest
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 5  # epochs without a drop in validation loss before training stops
threshold:
  _target_: esabench.thresholds.SharedLevel
  quantile: 0.999  # of the nominal training rows' largest scores
  margin: 0.3  # above that quantile, in its distances from the median
