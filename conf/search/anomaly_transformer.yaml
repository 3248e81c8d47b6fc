model:
  window: [12, 24, 48]
  units: [8, 16, 32]
  temperature: {low: 1.0, high: 100.0, log: true}
  smoothing: [1, 3, 6, 12]
  learning_rate: {low: 3.0e-4, high: 1.0e-2, log: true}
threshold:
  margin: {low: 0.0, high: 2.0}
