"""The distance from the latest samples to the most similar stretch of the past."""

import numpy as np
from numba import njit

WINDOWS = (4, 16, 64)
MEMORY = 4096
"""How many samples back a similar stretch is looked for."""
_STEP = 4
# The share of a fading sum that is left after one step, at which it weighs as many samples as its window has.
_KEPT_16, _KEPT_64 = (np.float32(((window - 1) / (window + 1)) ** _STEP) for window in WINDOWS[1:])
_TINY = np.float32(1e-20)  # Keeps fading sums away from denormal numbers, which are slow.


def novelty(values: np.ndarray, earlier: np.ndarray, gap: int) -> np.ndarray:
    """Return, as WINDOWS x values, the root mean square difference from the nearest earlier window.

    `earlier` holds the samples before `values`. The windows compared lie from `gap` to `len(earlier)` samples back.
    The two longer windows fade out exponentially. A distance is renewed every 4 samples, and is NaN until its window
    is full.
    """
    series = np.concatenate([earlier, values]).astype(np.float32)
    sums = _least_sums(series, len(earlier), len(earlier) - gap + 1).view(np.float32)
    weights = np.array([[1], [1 - _KEPT_16], [1 - _KEPT_64]]) / _STEP
    distances = np.full((len(WINDOWS), len(values)), np.nan, np.float32)
    known = distances[:, _STEP - 1 :]
    known[:] = np.repeat(np.sqrt(sums * weights), _STEP, axis=1)[:, : known.shape[1]]
    for own, window in zip(distances, WINDOWS):
        own[: window - 1] = np.nan
    return distances


@njit(cache=True, nogil=True, fastmath={"contract"})
def _least_sums(series: np.ndarray, first: int, lags: int) -> np.ndarray:
    """Return, for each window and each step from `first` on, the bits of the least sum of squared differences.

    Positive floats are ordered as their bits are, and only a minimum of integers compiles to vector instructions.
    """
    steps = (len(series) - first) // _STEP
    least = np.empty((3, steps), np.int32)
    sums_16, sums_64 = np.zeros(lags, np.float32), np.zeros(lags, np.float32)
    for step in range(steps):
        past = series[step * _STEP :]
        a, b, c, d = past[first], past[first + 1], past[first + 2], past[first + 3]
        least_4 = least_16 = least_64 = np.int32(2**31 - 1)
        for lag in range(lags):
            da, db, dc, dd = a - past[lag], b - past[lag + 1], c - past[lag + 2], d - past[lag + 3]
            sum_4 = _TINY + da * da + db * db + dc * dc + dd * dd
            sum_16 = _KEPT_16 * sums_16[lag] + sum_4
            sum_64 = _KEPT_64 * sums_64[lag] + sum_4
            sums_16[lag], sums_64[lag] = sum_16, sum_64
            least_4 = min(least_4, np.float32(sum_4).view(np.int32))
            least_16 = min(least_16, np.float32(sum_16).view(np.int32))
            least_64 = min(least_64, np.float32(sum_64).view(np.int32))
        least[0, step], least[1, step], least[2, step] = least_4, least_16, least_64
    return least
