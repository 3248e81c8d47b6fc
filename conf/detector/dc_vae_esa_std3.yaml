# DC-VAE-ESA, a dilated convolutional autoencoder, at 3 standard deviations.
model:
  _target_: esabench.detectors.dc_vae.DcVae
  units: ${pick:${oc.select:mission.presets.vae_units,null},${phase},32}
  latent: null  # null: a third of the inputs
  window: 256
  weight_penalty: 0.001
  sample: true  # false: the latent at its mean
  consistent_spread: false  # true: score with the spread as it was trained
  batch_size: 64
  learning_rate: 0.001
  max_epochs: ${oc.select:mission.presets.max_epochs,1000}
  max_steps: ${oc.select:mission.presets.max_steps,1000}  # an epoch
  patience: 20
  min_delta: 0.001
  keep_best: true
  cuda_graph: true
threshold:
  _target_: esabench.thresholds.Fixed
  level: 3
