"""A level for a stated rate of false alarms."""

import math

import numpy as np

from esabench.console import duration
from esabench.data.formats.times import span
from esabench.data.telemetry import Telemetry
from esabench.errors import EsabenchError, require
from esabench.intervals import Intervals
from esabench.thresholds.learned import LearnedLevels, nominal_scores, targets_with_scores

_TAIL_SHARE, _MOST_TAIL_ROWS = 0.1, 500
# The generalized Pareto distributions that are weighed. A Gaussian's shape is near -0.1, and a Cauchy's is 1.
_SHAPES = np.linspace(-0.175, 0.975, 24)[:, None]
_SCALES = np.geomspace(0.1, 10, 100)  # In medians of the peaks.


class Calibrated(LearnedLevels):
    """The lowest level that gives a stated rate of false alarms on held-out training rows.

    If those rows are too few to expect a false alarm in them, the level comes from the tail of their scores.
    A rate that the tail cannot reach is refused.

    Parameters
    ----------
    false_alarms, per
        How many false alarms to expect, and in what span of time.
    held_out
        The last share of the training rows. The model is fitted without them, and the unlabelled ones set the level.
        With 0, it is set on rows that the model has seen, whose scores are often too low.
    per_channel
        Whether each target gets a level of its own, and an equal part of the false alarms.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo", threshold=esabench.thresholds.Calibrated(1, per="7d"))
    """

    def __init__(
        self, false_alarms: float = 1, per: str = "30d", held_out: float = 0.25, per_channel: bool = False
    ) -> None:
        self._span = span(per, "The threshold's per")
        require(false_alarms > 0 and self._span > 0, "Calibrated needs false_alarms above 0, per a time such as 30d.")
        require(0 <= held_out < 1, f"The threshold's held_out must be from 0 to below 1, not {held_out}.")
        self.false_alarms, self.per, self.held_out, self.per_channel = false_alarms, per, held_out, per_channel

    @property
    def held_out_share(self) -> float:
        return self.held_out

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        targets = targets_with_scores(train, training_scores) if self.per_channel else [None]
        rows_between_alarms = self._span / train.grid.period / self.false_alarms * len(targets)
        levels = []
        for target in targets:
            scores = nominal_scores(train, training_scores, target)
            expected = len(scores) / rows_between_alarms
            if expected >= 1:
                # New rows pass the n-th highest of the old peaks about n times, and n - 1 old peaks lie above it.
                levels.append(lowest_level(scores, int(expected) - 1))
                continue
            # A tail of n rows reaches n times the held-out time. Further out, a level that is safe would find nothing.
            reach = max(tail_rows(len(scores)), 1)
            if expected * reach < 1:
                held_out = duration(len(scores) * train.grid.period / 1e9)
                raise EsabenchError(
                    f"The held-out rows ({held_out}) are too few to set a level for {self.false_alarms:g} false alarms "
                    f"per {self.per}; set threshold.false_alarms={math.ceil(self.false_alarms / expected / reach)} or "
                    "more, raise threshold.held_out, or train on more rows."
                )
            levels.append(level_from_tail(scores, expected))
        self.levels = np.array(levels)


def lowest_level(scores: np.ndarray, alarms: int) -> float:
    """Return the lowest level, from the median up, at and above which the scores make at most so many alarms.

    The runs above a level number the scores above it, less the pairs of neighbours that both are.
    """
    median = np.median(scores)
    high = np.sort(scores[scores > median])
    pairs = np.minimum(scores[1:], scores[:-1])
    high_pairs = np.sort(pairs[pairs > median])
    levels = np.append(median, high)
    scores_above = len(high) - np.searchsorted(high, levels, "right")
    pairs_above = len(high_pairs) - np.searchsorted(high_pairs, levels, "right")
    too_many = np.flatnonzero(scores_above - pairs_above > alarms)
    return float(levels[too_many[-1] + 1] if len(too_many) else median)


def tail_rows(rows: int) -> float:
    """Return how many of so many scores count as their tail."""
    return min(_TAIL_SHARE * rows, _MOST_TAIL_ROWS)


def level_from_tail(scores: np.ndarray, alarms: float) -> float:
    """Return the level at which to expect `alarms`, a number below 1, in as many new scores.

    Each run of scores in the tail gives one peak. The one distribution that fits a few dozen peaks best is often far
    too light. So every distribution is weighed by its likelihood, and the level holds for their weighted mean.
    """
    from scipy.optimize import brentq
    from scipy.special import softmax
    from scipy.stats import genpareto

    foot = np.quantile(scores, 1 - tail_rows(len(scores)) / len(scores))
    if foot == scores.max():  # Scores in coarse steps may go one step higher than they have so far.
        foot = scores[scores < foot].max(initial=scores.min())
    runs = Intervals.from_flags(scores > foot)
    if not len(runs):  # The scores are constant.
        return float(foot)
    peaks = np.maximum.reduceat(scores, runs.starts) - foot
    unit = np.median(peaks)
    weights = softmax(genpareto.logpdf(peaks[:, None, None] / unit, _SHAPES, scale=_SCALES).sum(0))

    def surplus(log_height: float) -> float:
        return float(len(peaks) * (weights * genpareto.sf(np.exp(log_height), _SHAPES, scale=_SCALES)).sum() - alarms)

    return float(max(foot + unit * np.exp(brentq(surplus, -50, 50)), scores.max()))
