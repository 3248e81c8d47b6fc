model:
  n_bins: {low: 5, high: 200, log: true}
  alpha: {low: 0.01, high: 0.9, log: true}
  tol: {low: 0.0, high: 1.0}
threshold:
  share: {low: 1.0e-5, high: 0.1, log: true}
