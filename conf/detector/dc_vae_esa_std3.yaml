# DC-VAE-ESA, a dilated convolutional autoencoder, at 3 standard deviations.
model:
  _target_: esabench.detectors.dc_vae.DcVae
  units: ${pick:${oc.select:mission.presets.vae_units,null},${phase},32}  # the width of each layer
  latent: null  # null: a third of the inputs
  window: 256  # the rows that it reads at once
  weight_penalty: 0.001  # on the squared weights
  sample: true  # false: the latent at its mean
  consistent_spread: false  # true: score with the spread as it was trained
  batch_size: 64  # windows in a training step
  learning_rate: 0.001  # Adam's
  max_epochs: ${oc.select:mission.presets.max_epochs,1000}  # training ends here at the latest
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 20  # epochs without a drop in validation loss before training stops
  min_delta: 0.001  # the least drop in validation loss that counts
  keep_best: true  # keep the best epoch's weights, and not the last's
  cuda_graph: true  # on a GPU, replay the training step as a CUDA graph
threshold:
  _target_: esabench.thresholds.Fixed
  level: 3  # scores above this are flagged
