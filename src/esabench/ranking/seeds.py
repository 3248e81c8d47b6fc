"""Adding the luck of the seeds to an interval or a p that comes from resampling series or blocks of time.

Those are computed on means over seeds, which other seeds would move. The variance of each such mean is added to the
variance that the interval or the p implies, with Satterthwaite's degrees of freedom. With nothing resampled, this is
Welch's t-test.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, variance

Ends = tuple[float, float] | tuple[None, None]
BySeed = Sequence[Sequence[float]]
"""For one entry, or for each of the two whose difference is taken, its value with each seed."""


def widened(value: float, ends: Sequence[float] | None, by_seed: BySeed, level: float) -> Ends:
    """Return the interval of a value, given the ends that resampling gave it, or None if nothing was resampled."""
    if not _varying(by_seed):
        return (ends[0], ends[1]) if ends else (None, None)
    from scipy.special import stdtrit

    quantile, reaches = 0.5 + level / 2, []
    for end in ends or (value, value):
        error, freedom = _joined((value - end) / NormalDist().inv_cdf(quantile), by_seed)
        reaches.append(error * float(stdtrit(freedom, quantile)))
    return value - reaches[0], value + reaches[1]


def p_with_seeds(lead: float, p: float | None, by_seed: BySeed) -> float:
    """Return the two-sided p of a lead, given the p that resampling gave it. NaN stands for no test at all."""
    if not _varying(by_seed) or p == 1:
        return math.nan if p is None else p
    from scipy.special import stdtr

    error, freedom = _joined(lead / NormalDist().inv_cdf(p / 2) if p else 0.0, by_seed)
    return float(2 * stdtr(freedom, -abs(lead) / error))


def _varying(by_seed: BySeed) -> BySeed:
    return [values for values in by_seed if len(set(values)) > 1]


def _joined(resampling_error: float, by_seed: BySeed) -> tuple[float, float]:
    """Return the standard error from resampling and seeds together, and its degrees of freedom."""
    parts = [(variance(values) / len(values), len(values) - 1) for values in _varying(by_seed)]
    total = resampling_error**2 + sum(own for own, _ in parts)
    return math.sqrt(total), 1 / sum((own / total) ** 2 / freedom for own, freedom in parts)
