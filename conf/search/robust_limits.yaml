threshold:
  level: {low: 0.05, high: 5.0, log: true}
