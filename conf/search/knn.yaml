model:
  n_neighbors: {low: 1, high: 50, log: true}
threshold:
  share: {low: 1.0e-5, high: 0.1, log: true}
