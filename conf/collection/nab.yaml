# The Numenta Anomaly Benchmark.
reader:
  _target_: esabench.data.collections.nab.Nab
