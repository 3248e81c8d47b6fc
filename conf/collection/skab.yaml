# The Skoltech Anomaly Benchmark.
reader:
  _target_: esabench.data.collections.skab.Skab
