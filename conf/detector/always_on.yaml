# Chance: flags every test row.
chance: true
model:
  _target_: esabench.detectors.chance.AlwaysOn
threshold:
  _target_: esabench.thresholds.Contamination
  share: null
  unlabelled_share: 0.01
