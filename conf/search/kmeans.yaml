model:
  window: {low: 4, high: 128, log: true}
  clusters: {low: 4, high: 256, log: true}
threshold:
  level: {low: 1.0, high: 8.0, log: true}
