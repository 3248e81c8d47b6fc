"""Peaks over threshold (Siffer et al., KDD 2017): a level from the fitted tail of the training scores."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.thresholds.learned import LearnedLevels, nominal_scores, targets_with_scores

_FEWEST_PEAKS = 10


class PeaksOverThreshold(LearnedLevels):
    """The level that a nominal row passes with the probability `risk`, for each channel that has a score of its own.

    The peaks are the nominal training scores above their `quantile`. A generalized Pareto distribution is fitted to
    them, which reaches beyond the largest one seen. With fewer than ten distinct peaks, that one is the level.

    Parameters
    ----------
    risk, quantile
        The probability that a nominal row is flagged, and the quantile at which the peaks begin.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo", threshold=esabench.thresholds.PeaksOverThreshold(1e-4))
    """

    def __init__(self, risk: float = 1e-5, quantile: float = 0.98) -> None:
        require(0 < quantile < 1, f"The threshold's quantile must lie between 0 and 1, not {quantile}.")
        require(0 < risk < 1 - quantile, f"The threshold's risk must lie between 0 and 1 - quantile, not {risk}.")
        self.risk, self.quantile = risk, quantile

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        targets = targets_with_scores(train, training_scores)
        self.levels = np.array([self._level(nominal_scores(train, training_scores, target)) for target in targets])

    def _level(self, scores: np.ndarray) -> float:
        from scipy.stats import genpareto

        foot = np.quantile(scores, self.quantile)
        peaks = scores[scores > foot] - foot
        if len(np.unique(peaks)) < _FEWEST_PEAKS:
            return float(scores.max())
        unit = np.median(peaks)  # The search for the fit starts from values near 1.
        shape, _, scale = genpareto.fit(peaks / unit, floc=0)
        risk_among_peaks = min(self.risk * len(scores) / len(peaks), 1.0)
        return float(foot + unit * genpareto.isf(risk_among_peaks, shape, scale=scale))
