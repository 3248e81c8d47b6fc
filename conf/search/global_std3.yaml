threshold:
  level: {low: 2.0, high: 12.0}
