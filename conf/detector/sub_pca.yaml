# Each channel's latest window, measured along the principal components of its nominal windows. Not in the paper.
model:
  _target_: esabench.detectors.windowed.sub_pca.SubPca
  window: 16  # rows in a window
  ridge: 0.001  # added to each component's variance, as a share of the channel's
threshold:
  _target_: esabench.thresholds.Fixed
  level: 2.5  # scores above this are flagged
