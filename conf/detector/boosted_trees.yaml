# Gradient boosting on statistics of each channel's latest rows, trained on the training labels. Not in the paper.
model:
  _target_: esabench.detectors.boosted_trees.BoostedTrees
  window: 128  # the longest span of rows that the features describe; a power of two
  trees: 60  # rounds of boosting
  leaves: 15  # the most leaves in a tree
  learning_rate: 0.15  # the weight of each tree
  rare_events: true  # false: rare events count as nominal
  max_examples: 400000  # about how many pairs of a row and a channel it learns from
threshold:
  _target_: esabench.thresholds.Fixed
  level: 0.9  # scores above this are flagged
