model:
  units: [16, 32, 64]
  learning_rate: {low: 1.0e-4, high: 1.0e-2, log: true}
threshold:
  level: {low: 2.0, high: 12.0}
