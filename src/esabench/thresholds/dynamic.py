"""Telemanom's dynamic threshold (Hundman et al., KDD 2018), as ESA-ADB changed it."""

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike

from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.threads import thread_map

_SPAN, _WINDOW, _STRIDE, _BUFFER = 105, 2100, 70, 100
_LOWEST_Z, _HIGHEST_Z = 2.5, 12.0
_SCALE_SHARE, _LEAST_DROP = 0.05, 0.13


class Dynamic:
    """For any model that scores each channel by an error in that channel's raw units."""

    uses_training_scores = False

    def __init__(self, min_error: float = 0.0, warm_up: int = 250) -> None:
        require(min_error >= 0 and warm_up >= 0, "The dynamic threshold needs min_error and warm_up of 0 or more.")
        self.min_error, self.warm_up = min_error, warm_up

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
    """One channel's flags, from its absolute errors and its raw values: one of each for every row.

    The first `warm_up` errors are ignored, and may be left out. The rest are smoothed; each window of
    2,100 then picks the level that best sets a few runs apart, above or below, and decides its last 70 rows.
    """
    e, v = np.asarray(errors, np.float64), np.ascontiguousarray(values, np.float64)
    require(
        e.ndim == v.ndim == 1 and len(e) in (len(v), len(v) - warm_up) and warm_up >= 0,
        f"errors {e.shape} and values {v.shape} must be vectors of one length, with a warm_up of 0 or more.",
    )
    flags, e = np.zeros(len(v), bool), e[warm_up:] if len(e) == len(v) else e
    if np.isnan(e).all():
        return flags
    smoothed = pd.Series(np.minimum(e, np.finfo(np.float32).max), copy=False).ewm(span=_SPAN).mean()
    s = np.array(smoothed.bfill() if np.isnan(e[0]) else smoothed)
    if warm_up:
        s[:warm_up] = s[: 2 * warm_up].mean()
    found = _flag(s, v, float(min_error))
    # As in the paper's code, each run loses its last position.
    flags[warm_up:-1] = found[:-1] & found[1:]
    return flags


@njit(cache=True, nogil=True, error_model="numpy")
def _flag(s: np.ndarray, v: np.ndarray, min_error: float) -> np.ndarray:
    flagged = np.zeros(len(s), np.bool_)
    for a in range(0, len(s) - 99, _STRIDE):
        # As in the paper's code, the values are not shifted by the warm-up.
        w, y, earlier = s[a : a + _WINDOW], v[a : a + _WINDOW], flagged[a : a + _WINDOW]
        first = len(w) - _STRIDE if a else (500 if len(v) >= 2500 else 250 if len(v) >= 1800 else 0)
        near = max(first - _BUFFER, 0)
        mu, sigma = _moments(w)
        lowest, highest = _extremes(w[near:])
        kept: list[np.ndarray] = [flagged[:0]]
        for mirrored in (False, True):
            # Most windows end here: nothing near the rows that they decide reaches the lowest level.
            peak = 2 * mu - lowest if mirrored else highest
            if peak < mu + _LOWEST_Z * sigma:
                continue
            x = 2 * mu - w if mirrored else w
            level = _level(x, mu, sigma)
            if peak < level:
                continue
            low, high = _extremes(y)
            floor, largest = _SCALE_SHARE * (high - low), _extremes(w)[1]
            if floor >= min(level, largest):  # Otherwise the narrower range between percentiles decides alike.
                low, high = np.percentile(y, (5.0, 95.0))
                floor = _SCALE_SHARE * (high - low)
            if largest <= min_error or not (sigma > _SCALE_SHARE * _moments(y)[1] or largest > floor):
                break
            positions, reach = np.zeros(len(w), np.bool_), first
            for i in range(near, len(w)):
                if x[i] >= level and x[i] > floor:
                    positions[max(i - _BUFFER, reach) : i + _BUFFER + 1] = True
                    reach = i + _BUFFER + 1
            kept.append(_pruned(positions, x, earlier))
        for positions in kept[1:]:
            earlier |= positions
    return flagged


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _moments(x: np.ndarray) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(len(x)):
        total += x[i]
    mean = total / len(x)
    for i in range(len(x)):
        squares += (x[i] - mean) ** 2
    return mean, np.sqrt(squares / len(x))


@njit(cache=True, nogil=True)
def _extremes(x: np.ndarray) -> tuple[float, float]:
    lowest, highest = np.inf, -np.inf
    for i in range(len(x)):
        lowest, highest = min(lowest, x[i]), max(highest, x[i])
    return lowest, highest


@njit(cache=True, nogil=True, error_model="numpy")
def _level(x: np.ndarray, mu: float, sigma: float) -> float:
    """The level whose few, short runs most lower the mean and deviation of the rest."""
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
                count, total, squares = count + 1, total + (x[i] - centre), squares + (x[i] - centre) ** 2
                continue
            start, stop = max(i - _BUFFER + 1, 0), min(i + _BUFFER, len(x))
            runs, covered, reach = runs + (start > reach), covered + stop - max(start, reach), stop
        if not runs:
            break
        mean, std = centre + total / count, np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
        gain = ((mu - mean) / mu + (sigma - std) / sigma) / (runs**2 + covered)
        if runs <= 5 and covered < len(x) / 2 and gain >= best:
            level, best = mu + z * sigma, gain
    return level


@njit(cache=True, nogil=True, error_model="numpy")
def _pruned(positions: np.ndarray, x: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Without the runs whose peaks lead down to the largest normal value in steps of under 13%."""
    padded = np.concatenate((np.zeros(1, np.bool_), positions, np.zeros(1, np.bool_)))
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    long = edges[1::2] - edges[::2] > 1
    starts, stops = edges[::2][long], edges[1::2][long]
    if not len(starts):
        return positions
    peaks = np.array([x[starts[run] : stops[run]].max() for run in range(len(starts))])
    normal = x[~(positions | earlier)]
    below, standing = normal.max() if len(normal) else 0.0, False
    kept = np.zeros(len(x), np.bool_)
    for run in np.argsort(peaks, kind="mergesort"):
        standing = standing or not (peaks[run] - below) / peaks[run] < _LEAST_DROP
        kept[starts[run] : stops[run]] = standing
        below = peaks[run]
    return kept
