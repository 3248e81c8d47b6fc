# The causal detector that we advise, with one setting for all data. Not in the paper; see docs/recommended.md.
model:
  _target_: esabench.detectors.recommended.model.Recommended
  # Parts to switch off: limits, variation, flat, forecast, commands, novelty, silence, adaptation, episodes.
  without: []
threshold:
  _target_: esabench.thresholds.Fixed
  level: 1  # scores above this are flagged
