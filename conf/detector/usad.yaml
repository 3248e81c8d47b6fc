# USAD, two adversarial autoencoders. Not in the paper.
model:
  _target_: esabench.detectors.networks.usad.Usad
  window: 12  # the rows that it reconstructs
  units: 32  # the width of the inner hidden layers; the outer have twice that
  latent: 16  # the width of the code
  alpha: 0.5  # the first autoencoder's share of the error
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
