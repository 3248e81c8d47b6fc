# Chance: DC-VAE at its initial weights.
chance: true  # it is a chance baseline, and is not ranked
model:
  _target_: esabench.detectors.chance.Untrained
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
  unlabelled_share: 0.01  # the share to flag if no training row is labelled
