model:
  window: {low: 4, high: 128, log: true}
  ridge: {low: 1.0e-5, high: 0.1, log: true}
threshold:
  level: {low: 1.0, high: 8.0, log: true}
