# A level given in advance.
_target_: esabench.thresholds.Fixed
level: 3  # scores above this are flagged
