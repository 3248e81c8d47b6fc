defaults:
  - benchmark
