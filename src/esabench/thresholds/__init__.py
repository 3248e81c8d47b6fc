"""Thresholds, which turn scores into flags.

A threshold has `fit(train, training_scores)` and `flags(scores, test)`. One that sets
`uses_training_scores = False` gets None for them, and spares the model from scoring its training rows.
"""

from esabench.thresholds.calibrated import Calibrated
from esabench.thresholds.contamination import Contamination
from esabench.thresholds.dynamic import Dynamic, dynamic_threshold
from esabench.thresholds.fixed import Fixed
from esabench.thresholds.peaks import PeaksOverThreshold
from esabench.thresholds.per_channel import PerChannel

__all__ = ["Calibrated", "Contamination", "Dynamic", "Fixed", "PeaksOverThreshold", "PerChannel", "dynamic_threshold"]
