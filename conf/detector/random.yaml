# Chance: uniform random scores.
chance: true
model:
  _target_: esabench.detectors.chance.Random
threshold:
  _target_: esabench.thresholds.Contamination
  share: null
  unlabelled_share: 0.01
