# Chance: the size of the standardized input.
chance: true
model:
  _target_: esabench.detectors.chance.InputNorm
threshold:
  _target_: esabench.thresholds.Contamination
  share: null
  unlabelled_share: 0.01
