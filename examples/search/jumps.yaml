model:
  lag: [1, 2, 5, 10]
threshold:
  level: {low: 3.0, high: 30.0, log: true}
