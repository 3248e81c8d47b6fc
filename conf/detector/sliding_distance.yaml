# The latest raw samples' distance from those just before them. Not in the paper.
model:
  _target_: esabench.detectors.sliding_distance.SlidingDistance
  window: 100  # the latest samples, which are compared
  history: 750  # the samples before the window that are searched
  stride: 5  # samples from one score to the next
threshold:
  _target_: esabench.thresholds.Fixed
  level: 1.5  # scores above this are flagged
