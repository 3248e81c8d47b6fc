model:
  window: {low: 4, high: 128, log: true}
  history: [1024, 4096, 16384]
  normalize: [false, true]
threshold:
  level: {low: 1.0, high: 8.0, log: true}
