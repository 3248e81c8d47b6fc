# The causal detector that we advise, with one setting for all data. Not in the paper; see docs/recommended.md.
model:
  _target_: esabench.detectors.recommended.model.Recommended
  without: []  # the parts to switch off, such as [forecast,novelty]
threshold:
  _target_: esabench.thresholds.Fixed
  level: 1  # scores above this are flagged
