model:
  units: [40, 80, 160]
  dropout: {low: 0.0, high: 0.5}
  learning_rate: {low: 1.0e-4, high: 1.0e-2, log: true}
