# Each channel's latest window's distance to the nearest earlier one: the left matrix profile. Not in the paper.
model:
  _target_: esabench.detectors.windowed.matrix_profile.MatrixProfile
  window: 16  # rows in a window
  history: 4096  # how many rows earlier the neighbour may lie
  normalize: false  # true: z-normalize each window, which compares shapes alone
threshold:
  _target_: esabench.thresholds.Fixed
  level: 2.5  # scores above this are flagged
