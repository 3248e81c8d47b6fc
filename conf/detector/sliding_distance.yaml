# The latest raw samples' distance from those just before them. Not in the paper.
model:
  _target_: esabench.detectors.sliding_distance.SlidingDistance
  window: 100
  history: 750
  stride: 5
threshold:
  _target_: esabench.thresholds.Fixed
  level: 1.5
