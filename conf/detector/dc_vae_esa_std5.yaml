# DC-VAE-ESA at 5 standard deviations.
defaults:
  - dc_vae_esa_std3
  - _self_

threshold:
  level: 5  # scores above this are flagged
