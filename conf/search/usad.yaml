model:
  window: [4, 12, 24, 48]
  latent: [4, 16, 32]
  alpha: {low: 0.1, high: 1.0}
  smoothing: [1, 3, 6, 12]
  learning_rate: {low: 3.0e-4, high: 1.0e-2, log: true}
threshold:
  margin: {low: 0.0, high: 2.0}
