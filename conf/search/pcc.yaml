threshold:
  share: {low: 1.0e-5, high: 0.1, log: true}
