defaults:
  - dc_vae_esa_std3
