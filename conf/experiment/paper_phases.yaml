# @package _global_
# Table 2 with the training data of all nine mission phases.
defaults:
  - paper_table2
  - _self_

phases: all
