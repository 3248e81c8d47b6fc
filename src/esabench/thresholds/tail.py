"""A level beyond the scores seen, which allows for how little they say about their tail."""

import numpy as np

from esabench.intervals import Intervals

_TAIL_SHARE, _MOST_TAIL_ROWS = 0.1, 500
# The generalized Pareto distributions that are weighed. A Gaussian's shape is near -0.1, and a Cauchy's is 1.
_SHAPES = np.linspace(-0.175, 0.975, 24)[:, None]
_SCALES = np.geomspace(0.1, 10, 100)  # In medians of the peaks.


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
