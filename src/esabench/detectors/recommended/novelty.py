"""The distance from the latest samples to the most similar stretch of the past."""

import numpy as np
from numba import njit

WINDOWS = (4, 16, 64)
MEMORY = 4096
"""How many samples back a similar stretch is looked for."""
_STEP = 4
# The share of a fading sum that is left after one step, at which it weighs as many samples as its window has.
_KEPT_16, _KEPT_64 = (np.float32(((window - 1) / (window + 1)) ** _STEP) for window in WINDOWS[1:])
_WEIGHTS = np.array([[1], [1 - _KEPT_16], [1 - _KEPT_64]]) / _STEP
_TINY = np.float32(1e-20)  # Keeps fading sums away from denormal numbers, which are slow.


class Novelty:
    """One pass over a channel's samples, which follow `earlier`.

    The windows compared lie from `gap` to `len(earlier)` samples back. The two longer windows fade out exponentially.
    """

    def __init__(self, earlier: np.ndarray, gap: int) -> None:
        self._reach = len(earlier)
        self._series = earlier.astype(np.float32)
        self._sums = np.zeros((2, len(earlier) - gap + 1), np.float32)
        self._latest = np.full((len(WINDOWS), 1), np.nan)

    def advance(self, values: np.ndarray) -> np.ndarray:
        """Return, as WINDOWS x values, the root mean square difference from the nearest earlier window.

        A distance is renewed every 4 samples. A value that is NaN counts as 0.
        """
        waiting = len(self._series) - self._reach  # These came after the latest renewal.
        series = np.concatenate([self._series, np.where(np.isnan(values), 0, values)], dtype=np.float32)
        sums = _least_sums(series, self._reach, self._sums[0], self._sums[1]).view(np.float32)
        distances = np.concatenate([self._latest, np.sqrt(sums * _WEIGHTS)], axis=1)
        self._series, self._latest = series[sums.shape[1] * _STEP :].copy(), distances[:, -1:].copy()
        return distances.repeat(_STEP, axis=1)[:, waiting + 1 : waiting + 1 + len(values)]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _least_sums(series: np.ndarray, first: int, sums_16: np.ndarray, sums_64: np.ndarray) -> np.ndarray:
    """Return, for each window and each step from `first` on, the bits of the least sum of squared differences.

    The fading sums, one for each distance back, are updated in place.
    Positive floats are ordered as their bits are, and only a minimum of integers compiles to vector instructions.
    """
    steps = (len(series) - first) // _STEP
    least = np.empty((3, steps), np.int32)
    for step in range(steps):
        past = series[step * _STEP :]
        a, b, c, d = past[first], past[first + 1], past[first + 2], past[first + 3]
        least_4 = least_16 = least_64 = np.int32(2**31 - 1)
        for lag in range(len(sums_16)):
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
