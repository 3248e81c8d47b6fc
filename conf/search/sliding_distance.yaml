model:
  window: [25, 50, 100, 200]
  history: [500, 750, 1500]
threshold:
  level: {low: 0.05, high: 5.0, log: true}
