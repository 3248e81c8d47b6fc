"""Telemanom's dynamic threshold (Hundman et al., KDD 2018), as ESA-ADB changed it."""

from typing import Any

import numpy as np
import pandas as pd  # Stored keys of this threshold hold the version of each library that is imported here.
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
        return self.flags_next(scores, test, {})

    def flags_next(self, scores: np.ndarray, rows: Telemetry, state: dict[str, Any]) -> np.ndarray:
        """Take the next rows, and return the flags of the next ones that are now decided."""
        errors = scores.reshape(len(scores), -1)
        require(
            errors.shape[1] == len(rows.targets),
            "The dynamic threshold needs an error for each target, and this model gives one score a row; "
            "use esabench.thresholds.Contamination or Fixed.",
        )

        def flag(i: int) -> np.ndarray:
            name = rows.targets[i]
            judge = state.pop(name, None) or _Judge(float(self.min_error), self.warm_up)
            if rows.grid.goes_on:
                state[name] = judge
            return judge.flags(errors[:, i].astype(np.float64), rows.column(name), rows.grid.goes_on)

        return np.stack(list(thread_map(flag, range(errors.shape[1]), most=16))).T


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
    errors = np.concatenate([np.full(len(values) - len(errors), np.nan), errors])
    return _Judge(float(min_error), warm_up).flags(errors, values, goes_on=False)


class _Judge:
    """One channel's pass through its windows. A position is a row less the warm-up."""

    def __init__(self, min_error: float, warm_up: int) -> None:
        self._min_error, self._warm_up = min_error, warm_up
        self._rows = self._decided_rows = 0
        self._mean, self._weight = np.nan, 1.0
        self._start = 0
        """The position of the next window, at which the three arrays begin."""
        self._smoothed, self._values, self._flagged = np.empty(0), np.empty(0), np.empty(0, bool)

    def flags(self, errors: np.ndarray, values: np.ndarray, goes_on: bool) -> np.ndarray:
        """Take the next rows, and return the flags of the next ones that no later row can change."""
        self._add(errors, values)
        positions, warm_up = len(self._smoothed), self._warm_up
        if goes_on and self._rows < max(2500, warm_up + _WINDOW, 3 * warm_up):
            return np.empty(0, bool)
        # Where the series ends, windows that are cut short decide its last 70 positions once more.
        starts = range(0, positions - _WINDOW + 1 if goes_on else positions - 99, _STRIDE)
        if len(starts) and pd.notna(self._mean):
            _level_the_start(self._smoothed, 0 if self._start else warm_up)
            skipped = -1 if self._start else _rows_skipped_at_the_start(self._rows)
            _flag(self._smoothed, self._values, self._flagged, len(starts), skipped, self._min_error)

        # As in the paper's code, each run loses its last position.
        flags = np.zeros(self._rows - self._start, bool)
        flags[warm_up:-1] = self._flagged[:-1] & self._flagged[1:]
        decided = self._rows - _STRIDE - 1 if goes_on else self._rows
        flags = flags[self._decided_rows - self._start : decided - self._start]
        done = len(starts) * _STRIDE
        self._smoothed, self._values, self._flagged = self._smoothed[done:], self._values[done:], self._flagged[done:]
        self._decided_rows, self._start = decided, self._start + done
        return flags

    def _add(self, errors: np.ndarray, values: np.ndarray) -> None:
        errors = np.minimum(errors[max(self._warm_up - self._rows, 0) :], np.finfo(np.float32).max)
        smoothed, self._mean, self._weight = _smoothed(errors, self._mean, self._weight)
        self._smoothed = np.concatenate([self._smoothed, smoothed])
        self._values = np.concatenate([self._values, values])
        self._flagged = np.concatenate([self._flagged, np.zeros(len(smoothed), bool)])
        self._rows += len(values)


class DynamicLevels:
    """What the rule compares on one channel, for figures: each row's smoothed error, and the levels that it met.

    An error beyond a level raises an alarm on the 100 rows either side of it, unless pruning drops that.
    """

    def __init__(self, threshold: Dynamic, errors: np.ndarray, values: np.ndarray) -> None:
        self._min_error, self._warm_up, self._values = threshold.min_error, threshold.warm_up, values
        errors = np.minimum(errors[self._warm_up :].astype(np.float64), np.finfo(np.float32).max)
        smoothed = _smoothed(errors, np.nan, 1.0)[0]
        if len(smoothed):
            _level_the_start(smoothed, self._warm_up)
        self.smoothed = np.concatenate([np.full(len(values) - len(smoothed), np.nan), smoothed])
        # The positions that each window compares with its levels: those that it decides, and the buffer before them.
        starts = np.arange(0, len(smoothed) - 99, _STRIDE)
        self._stops = np.minimum(starts + _WINDOW, len(smoothed))
        self._firsts = np.maximum(self._stops - _STRIDE - _BUFFER, starts)
        self._firsts[:1] = max(_rows_skipped_at_the_start(len(values)) - _BUFFER, 0)
        self._by_window: dict[int, tuple[float, float]] = {}

    def in_buckets(self, edges: np.ndarray) -> np.ndarray:
        """Return three rows: each bucket's largest smoothed error, its upper level and its lower one.

        `edges` are rows, one more than there are buckets. The levels are those at the bucket's largest and least error.
        NaN stands for a level that does not apply.
        """
        found = np.full((3, len(edges) - 1), np.nan)
        for bucket, first in enumerate(edges[:-1]):
            errors = self.smoothed[first : edges[bucket + 1]]
            if not np.isnan(errors).all():
                peak, trough = first + np.nanargmax(errors), first + np.nanargmin(errors)
                found[:, bucket] = self.smoothed[peak], self._levels_at(peak)[0], self._levels_at(trough)[1]
        return found

    def _levels_at(self, row: int) -> tuple[float, float]:
        """Return the nearest upper and lower level of the windows that compare a row."""
        position, upper, lower = row - self._warm_up, np.nan, np.nan
        ended = int(np.searchsorted(self._stops, position, "right"))
        has_begun = self._firsts[ended : ended + _WINDOW // _STRIDE + 3] <= position  # No later window can have.
        for window in (ended + np.flatnonzero(has_begun)).tolist():
            if window not in self._by_window:
                self._by_window[window] = self._levels_of(window * _STRIDE)
            upper, lower = np.fmin(upper, self._by_window[window][0]), np.fmax(lower, self._by_window[window][1])
        return upper, lower

    def _levels_of(self, start: int) -> tuple[float, float]:
        """Return one window's upper and lower level, as `_flag` applies them."""
        errors = self.smoothed[self._warm_up + start :][:_WINDOW]
        values = self._values[start : start + _WINDOW].astype(np.float64)
        (mu, sigma), largest = _moments(errors), _extremes(errors)[1]
        low, high = np.percentile(values, (5.0, 95.0))
        floor = _SCALE_SHARE * (high - low)
        upper = max(_level(errors, mu, sigma), floor)
        if largest <= self._min_error:
            return max(upper, self._min_error), np.nan
        lower = 2 * mu - max(_level(2 * mu - errors, mu, sigma), floor)
        applies = lower > 0 and (sigma > _SCALE_SHARE * _moments(values)[1] or largest > floor)
        return upper, lower if applies else np.nan


def _level_the_start(smoothed: np.ndarray, warm_up: int) -> None:
    """Fill the positions before the first error, and give the first `warm_up` the mean of twice as many."""
    first = int(np.isnan(smoothed).argmin())
    smoothed[:first] = smoothed[first]
    if warm_up:
        smoothed[:warm_up] = smoothed[: 2 * warm_up].mean()


@njit(cache=True, nogil=True)
def _smoothed(errors: np.ndarray, mean: float, weight: float) -> tuple[np.ndarray, float, float]:
    """Return the exponentially weighted mean after each error, and the mean and the weight to go on from.

    It equals pandas' `ewm(span=105).mean()`, which cannot go on from an earlier call.
    """
    means, kept = np.empty(len(errors)), 1 - 2 / (_SPAN + 1)
    for position, error in enumerate(errors):
        if not np.isnan(mean):
            weight *= kept
        if np.isfinite(error):
            if np.isnan(mean):
                mean = error
            else:
                mean = mean if mean == error else (weight * mean + error) / (weight + 1)
                weight += 1
        means[position] = mean
    return means, mean, weight


def _rows_skipped_at_the_start(rows: int) -> int:
    """Return how many rows the first window leaves undecided, in a series of this length."""
    if rows >= 2500:
        return 500
    if rows >= 1800:
        return 250
    return 0


@njit(cache=True, nogil=True, error_model="numpy")
def _flag(
    smoothed: np.ndarray, values: np.ndarray, flagged: np.ndarray, windows: int, skipped: int, min_error: float
) -> None:
    """Set `flagged` by so many windows. mu and sigma are a window's mean and standard deviation.

    The series' first window decides all but `skipped` positions. That is -1 if these windows are later ones.
    """
    for start in range(0, windows * _STRIDE, _STRIDE):
        window = smoothed[start : start + _WINDOW]
        # As in the paper's code, the values are not shifted by the warm-up.
        window_values = values[start : start + _WINDOW]
        earlier = flagged[start : start + _WINDOW]
        first = len(window) - _STRIDE if start or skipped < 0 else skipped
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
