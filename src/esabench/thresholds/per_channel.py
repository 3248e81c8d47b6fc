"""A level for each channel."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require, require_known
from esabench.thresholds.learned import LearnedLevels, nominal_scores, targets_with_scores


class PerChannel(LearnedLevels):
    """A channel's level is Q + margin x (Q - median), with Q a quantile of its own nominal training scores.

    A model with one score for a whole row gets one level.

    Parameters
    ----------
    quantile, margin
        The quantile that gives Q, and how far above Q the level lies.
    given
        The levels of some channels by name. These are not learned.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo", threshold=esabench.thresholds.PerChannel(margin=0.5))
    """

    def __init__(self, quantile: float = 0.999, margin: float = 1.0, given: dict[str, float] | None = None) -> None:
        require(0.5 <= quantile <= 1 and margin >= 0, "PerChannel needs a quantile from 0.5 to 1, and a margin from 0.")
        require(
            given is None
            or (isinstance(given, dict) and all(isinstance(level, int | float) for level in given.values())),
            "PerChannel takes its given levels as numbers by channel, such as {channel_41:6}.",
        )
        self.quantile, self.margin, self.given = quantile, margin, given

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        given = {str(name): level for name, level in (self.given or {}).items()}
        for name in given:
            require_known("target", name, train.targets)
            require(training_scores.ndim == 2, f"This model has no score for '{name}' alone; leave out its level.")
        levels = []
        for target in targets_with_scores(train, training_scores):
            if target is not None and target in given:
                levels.append(given[target])
            else:
                levels.append(self._level(nominal_scores(train, training_scores, target)))
        self.levels = np.array(levels, np.float64)

    def _level(self, scores: np.ndarray) -> float:
        median, high = np.quantile(scores, [0.5, self.quantile])
        if high == median:  # The channel rarely moves, and the quantile has missed every time that it does.
            high = scores.max()
        return float(high + self.margin * (high - median))
