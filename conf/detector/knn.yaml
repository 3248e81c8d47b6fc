# Distance to the 5th nearest training row.
model:
  _target_: esabench.detectors.knn.Knn
  n_neighbors: 5  # which neighbour's distance is the score
threshold:
  _target_: esabench.thresholds.Contamination
  share: null  # null: the share of labelled training rows
