model:
  context: [128, 512, 2048]
  horizon: [16, 32, 64]
  window: {low: 1, high: 128, log: true}
threshold:
  level: {low: 1.0, high: 8.0, log: true}
