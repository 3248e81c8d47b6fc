# @package _global_
# The networks trained on the full set, and scored on the lightweight channels.
defaults:
  - paper_table2
  - _self_

channel_sets: [full]
detectors: [networks]
settings:
  score_channels: lightweight
