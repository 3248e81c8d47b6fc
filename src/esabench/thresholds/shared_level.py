"""One level for all channels."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.thresholds.learned import LearnedLevels, nominal_scores


class SharedLevel(LearnedLevels):
    """The level is Q + margin x (Q - median), with Q a quantile of the nominal training rows' largest scores.

    It suits a model whose channels' scores are on one scale. Its false alarms do not grow with the number of channels.

    Parameters
    ----------
    quantile, margin
        The quantile that gives Q, and how far above Q the level lies.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo", threshold=esabench.thresholds.SharedLevel(margin=0.5))
    """

    def __init__(self, quantile: float = 0.999, margin: float = 0.3) -> None:
        require(0.5 <= quantile <= 1 and margin >= 0, "SharedLevel needs a quantile from 0.5 to 1 and a margin from 0.")
        self.quantile, self.margin = quantile, margin

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        median, high = np.quantile(nominal_scores(train, training_scores, None), [0.5, self.quantile])
        self.levels = np.array([high + self.margin * (high - median)])
