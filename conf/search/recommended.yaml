threshold:
  level: {low: 0.5, high: 4.0, log: true}
