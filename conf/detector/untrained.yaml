# Chance: DC-VAE at its initial weights.
chance: true
model:
  _target_: esabench.detectors.chance.Untrained
threshold:
  _target_: esabench.thresholds.Contamination
  share: null
  unlabelled_share: 0.01
