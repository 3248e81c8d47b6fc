"""Thresholds, which turn scores into flags. `esabench.Threshold` says what a threshold must offer."""

from esabench.thresholds.calibrated import Calibrated
from esabench.thresholds.contamination import Contamination
from esabench.thresholds.dynamic import Dynamic, dynamic_threshold
from esabench.thresholds.fixed import Fixed
from esabench.thresholds.peaks import PeaksOverThreshold
from esabench.thresholds.per_channel import PerChannel
from esabench.thresholds.shared_level import SharedLevel

__all__ = [
    "Calibrated",
    "Contamination",
    "Dynamic",
    "Fixed",
    "PeaksOverThreshold",
    "PerChannel",
    "SharedLevel",
    "dynamic_threshold",
]
