# A vote among other detectors, which reuses their cached scores.
model:
  _target_: esabench.detectors.ensemble.Ensemble
  members: [robust_limits, sliding_distance, global_std5]  # the names of detectors, yours too
  votes: any  # any, all or a number
threshold:
  _target_: esabench.thresholds.Fixed
  level: 0.999  # a score of 1 means that there are enough votes
