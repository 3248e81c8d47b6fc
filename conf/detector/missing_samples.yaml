# A channel that has been silent for far longer than it usually is. Not in the paper.
model:
  _target_: esabench.detectors.missing_samples.MissingSamples
threshold:
  _target_: esabench.thresholds.Fixed
  level: 1  # scores above this are flagged
