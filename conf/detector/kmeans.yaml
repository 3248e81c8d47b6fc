# Each channel's latest window's distance to the nearest k-means centre. Not in the paper.
model:
  _target_: esabench.detectors.windowed.kmeans.KMeans
  window: 16  # rows in a window
  clusters: 32  # the most centres for a channel
threshold:
  _target_: esabench.thresholds.Fixed
  level: 2.5  # scores above this are flagged
