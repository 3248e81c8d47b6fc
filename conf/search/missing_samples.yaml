threshold:
  level: {low: 0.4, high: 10.0, log: true}
