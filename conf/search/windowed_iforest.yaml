model:
  n_estimators: {low: 25, high: 400, log: true}
  max_samples: {low: 64, high: 4096, log: true}
  window: {low: 3, high: 65, step: 2}
threshold:
  share: {low: 1.0e-5, high: 0.1, log: true}
