model:
  window: [32, 128, 512, 2048]
  trees: {low: 20, high: 300, log: true}
  leaves: {low: 4, high: 63, log: true}
  learning_rate: {low: 0.03, high: 0.3, log: true}
threshold:
  level: {low: 0.3, high: 0.999}
