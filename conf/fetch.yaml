defaults:
  - data
