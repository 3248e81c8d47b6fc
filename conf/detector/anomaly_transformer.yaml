# The Anomaly Transformer's error, weighted by its association discrepancy. Not in the paper.
model:
  _target_: esabench.detectors.networks.anomaly_transformer.AnomalyTransformer
  window: 24  # the rows that it reads
  units: 16  # the width of a row's embedding
  heads: 1  # of attention
  layers: 2  # of attention
  weight: 0.001  # of the discrepancy in the loss
  temperature: 10.0  # divides the discrepancy in the score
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
