defaults:
  - global_std3
