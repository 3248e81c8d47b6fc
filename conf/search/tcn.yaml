model:
  window: [16, 32, 64, 128]
  horizon: [1, 4, 16, 32]
  units: [16, 32, 64]
  smoothing: [1, 3, 6, 12]
  learning_rate: {low: 3.0e-4, high: 1.0e-2, log: true}
threshold:
  margin: {low: 0.0, high: 2.0}
