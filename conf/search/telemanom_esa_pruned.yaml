defaults:
  - telemanom_esa
  - _self_

threshold:
  min_error: {low: 1.0e-4, high: 0.05, log: true}
