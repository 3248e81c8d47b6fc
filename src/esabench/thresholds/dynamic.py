"""Telemanom's dynamic threshold (Hundman et al., KDD 2018), as ESA-ADB changed it."""

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike

from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.threads import thread_map

_SPAN = 105  # Of the exponential smoothing.
_WINDOW = 2100
_STRIDE = 70
_BUFFER = 100  # The rows flagged on either side of a high error.
_LOWEST_Z, _HIGHEST_Z = 2.5, 12.0  # The levels that are tried, in standard deviations above the mean.
_SCALE_SHARE = 0.05  # Errors below this share of the values' spread are ignored.
_LEAST_DROP = 0.13


class Dynamic:
    """Telemanom's rule, for any model that scores each channel by an error in that channel's raw units.

    Parameters
    ----------
    min_error, warm_up
        Errors below `min_error` raise no alarm, and those of the first `warm_up` rows are ignored.

    Examples
    --------
    >>> pruned = esabench.thresholds.Dynamic(min_error=0.01)
    """

    uses_training_scores = False

    def __init__(self, min_error: float = 0.0, warm_up: int = 250) -> None:
        require(min_error >= 0 and warm_up >= 0, "The dynamic threshold needs min_error and warm_up of 0 or more.")
        self.min_error, self.warm_up = min_error, warm_up

    @property
    def rows_read_ahead(self) -> int:
        """The first window decides its rows together. Each later one decides only its last 70.

        A short warm-up adds to that, since the 250th row's flag depends on whether the series has 2,500.
        """
        return max(_WINDOW, 2500 - 250 - self.warm_up, 2 * self.warm_up)

    def fit(self, train: Telemetry, training_scores: np.ndarray | None) -> None:
        """It adapts to the test errors alone."""

    def flags(self, scores: np.ndarray, test: Telemetry) -> np.ndarray:
        errors = scores.reshape(len(scores), -1)
        require(
            errors.shape[1] == len(test.targets),
            "The dynamic threshold needs an error for each target, and this model gives one score a row; "
            "use esabench.thresholds.Contamination or Fixed.",
        )
        flags = np.empty(errors.shape, bool, order="F")

        def flag(i: int) -> None:
            flags[:, i] = dynamic_threshold(errors[:, i], test.column(test.targets[i]), self.min_error, self.warm_up)

        list(thread_map(flag, range(errors.shape[1]), most=16))
        return flags


def dynamic_threshold(errors: ArrayLike, values: ArrayLike, min_error: float = 0.0, warm_up: int = 250) -> np.ndarray:
    """Return one channel's flags by Telemanom's rule.

    The errors are smoothed. Each window of 2,100 rows then picks the level that best sets a few runs apart, above
    or below, and decides its last 70 rows.

    Parameters
    ----------
    errors, values
        The absolute errors and the raw values, one for each row. The warm-up's errors may be left out.
    min_error, warm_up
        Errors below `min_error` raise no alarm, and those of the first `warm_up` rows are ignored.

    Returns
    -------
    numpy.ndarray
        A boolean for each row.

    Examples
    --------
    >>> values = np.sin(np.arange(5000) / 50)
    >>> flags = esabench.thresholds.dynamic_threshold(np.abs(np.gradient(values)), values)
    """
    errors = np.asarray(errors, np.float64)
    values = np.ascontiguousarray(values, np.float64)
    require(
        errors.ndim == values.ndim == 1 and len(errors) in (len(values), len(values) - warm_up) and warm_up >= 0,
        f"errors {errors.shape} and values {values.shape} must be vectors of one length, with a warm_up of 0 or more.",
    )
    flags = np.zeros(len(values), bool)
    if len(errors) == len(values):
        errors = errors[warm_up:]
    if np.isnan(errors).all():
        return flags
    found = _flag(_smoothed(errors, warm_up), values, float(min_error))
    # As in the paper's code, each run loses its last position.
    flags[warm_up:-1] = found[:-1] & found[1:]
    return flags


def _smoothed(errors: np.ndarray, warm_up: int) -> np.ndarray:
    """Return the errors' exponentially weighted mean. Its first `warm_up` values are the mean of twice as many."""
    means = pd.Series(np.minimum(errors, np.finfo(np.float32).max), copy=False).ewm(span=_SPAN).mean()
    if np.isnan(errors[0]):
        means = means.bfill()
    smoothed = np.array(means)
    if warm_up:
        smoothed[:warm_up] = smoothed[: 2 * warm_up].mean()
    return smoothed


@njit(cache=True, nogil=True)
def _rows_skipped_at_the_start(rows: int) -> int:
    """Return how many rows the first window leaves undecided, in a series of this length."""
    if rows >= 2500:
        return 500
    if rows >= 1800:
        return 250
    return 0


@njit(cache=True, nogil=True, error_model="numpy")
def _flag(smoothed: np.ndarray, values: np.ndarray, min_error: float) -> np.ndarray:
    """Return a flag for each smoothed error. mu and sigma are a window's mean and standard deviation."""
    flagged = np.zeros(len(smoothed), np.bool_)
    for start in range(0, len(smoothed) - 99, _STRIDE):
        window = smoothed[start : start + _WINDOW]
        # As in the paper's code, the values are not shifted by the warm-up.
        window_values = values[start : start + _WINDOW]
        earlier = flagged[start : start + _WINDOW]
        first = len(window) - _STRIDE if start else _rows_skipped_at_the_start(len(values))
        near = max(first - _BUFFER, 0)
        mu, sigma = _moments(window)
        lowest, highest = _extremes(window[near:])
        kept: list[np.ndarray] = [flagged[:0]]  # The empty first item tells numba the list's type.
        for mirrored in (False, True):
            # Most windows end here: nothing near the rows that they decide reaches the lowest level.
            peak = 2 * mu - lowest if mirrored else highest
            if peak < mu + _LOWEST_Z * sigma:
                continue
            errors = 2 * mu - window if mirrored else window
            level = _level(errors, mu, sigma)
            if peak < level:
                continue
            low, high = _extremes(window_values)
            floor = _SCALE_SHARE * (high - low)
            largest = _extremes(window)[1]
            if floor >= min(level, largest):  # Otherwise the narrower range between percentiles decides alike.
                low, high = np.percentile(window_values, (5.0, 95.0))
                floor = _SCALE_SHARE * (high - low)
            if largest <= min_error or not (sigma > _SCALE_SHARE * _moments(window_values)[1] or largest > floor):
                break
            positions = np.zeros(len(window), np.bool_)
            reach = first
            for i in range(near, len(window)):
                if errors[i] >= level and errors[i] > floor:
                    positions[max(i - _BUFFER, reach) : i + _BUFFER + 1] = True
                    reach = i + _BUFFER + 1
            kept.append(_pruned(positions, errors, earlier))
        for positions in kept[1:]:
            earlier |= positions
    return flagged


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _moments(x: np.ndarray) -> tuple[float, float]:
    """Return the mean and the population standard deviation."""
    total = squares = 0.0
    for i in range(len(x)):
        total += x[i]
    mean = total / len(x)
    for i in range(len(x)):
        squares += (x[i] - mean) ** 2
    return mean, np.sqrt(squares / len(x))


@njit(cache=True, nogil=True)
def _extremes(x: np.ndarray) -> tuple[float, float]:
    """Return the least and the largest value."""
    lowest, highest = np.inf, -np.inf
    for i in range(len(x)):
        lowest, highest = min(lowest, x[i]), max(highest, x[i])
    return lowest, highest


@njit(cache=True, nogil=True, error_model="numpy")
def _level(x: np.ndarray, mu: float, sigma: float) -> float:
    """Return the level mu + z sigma whose few, short runs most lower the mean and deviation of the other errors `x`.

    The gain is (relative drop of the mean + relative drop of the deviation) / (runs^2 + rows that they cover).
    """
    level, best = mu + _HIGHEST_Z * sigma, -np.inf
    if sigma == 0:
        return level
    is_high = x >= mu + _LOWEST_Z * sigma
    high, rest = np.flatnonzero(is_high), x[~is_high]
    centre, deviation = _moments(rest)
    for z in np.arange(_LOWEST_Z, _HIGHEST_Z, 0.5):
        count, total, squares = len(rest), 0.0, len(rest) * deviation**2
        runs, covered, reach = 0, 0, -1
        for position in high:
            i = int(position)
            if x[i] < mu + z * sigma:
                count += 1
                total += x[i] - centre
                squares += (x[i] - centre) ** 2
                continue
            start, stop = max(i - _BUFFER + 1, 0), min(i + _BUFFER, len(x))
            if start > reach:
                runs += 1
            covered += stop - max(start, reach)
            reach = stop
        if not runs:
            break
        mean = centre + total / count
        std = np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
        gain = ((mu - mean) / mu + (sigma - std) / sigma) / (runs**2 + covered)
        if runs <= 5 and covered < len(x) / 2 and gain >= best:
            level, best = mu + z * sigma, gain
    return level


@njit(cache=True, nogil=True, error_model="numpy")
def _pruned(positions: np.ndarray, x: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Return `positions` without the runs whose peaks lead down to the largest normal error in steps under 13%."""
    padded = np.concatenate((np.zeros(1, np.bool_), positions, np.zeros(1, np.bool_)))
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    long = edges[1::2] - edges[::2] > 1
    starts, stops = edges[::2][long], edges[1::2][long]
    if not len(starts):
        return positions
    peaks = np.array([x[starts[run] : stops[run]].max() for run in range(len(starts))])
    normal = x[~(positions | earlier)]
    below = normal.max() if len(normal) else 0.0
    standing = False  # Once one run stands out from what lies below it, all higher runs are kept too.
    kept = np.zeros(len(x), np.bool_)
    for run in np.argsort(peaks, kind="mergesort"):
        is_small_step = (peaks[run] - below) / peaks[run] < _LEAST_DROP
        if not is_small_step:
            standing = True
        kept[starts[run] : stops[run]] = standing
        below = peaks[run]
    return kept
