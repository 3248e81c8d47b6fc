# Telemanom-ESA without alarms on small errors.
defaults:
  - telemanom_esa
  - _self_

threshold:
  min_error: 0.0071428571428571435  # 0.05 / 7, which the paper prints as 0.007
  warm_up: 0  # the first rows, whose errors are ignored
