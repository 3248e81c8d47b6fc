# TranAD, a transformer that reconstructs in two phases. Not in the paper.
model:
  _target_: esabench.detectors.networks.tranad.TranAd
  window: 10  # the rows that it reads
  units: 32  # the width of a row's embedding
  heads: 2  # of attention
  epsilon: 1.01  # in epoch n, the adversarial loss has the weight 1 - epsilon^-n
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
