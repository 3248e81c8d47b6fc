# @package _global_
# Table 2's alarms scored again, on anomalies alone.
defaults:
  - paper_table2
  - _self_

settings:
  events: anomalies
