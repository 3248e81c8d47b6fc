"""The left matrix profile (Yeh et al., 2016; Zhu et al., 2017), over a bounded history."""

import numpy as np
from numba import njit

from esabench.detectors.windowed.base import WindowDistance
from esabench.errors import require

# Values become whole numbers of at most 2 ** 20. A window's sums are then exact in float64, so updating them from row
# to row leaves no rounding behind, and a score is the same wherever the data begins.
_STEPS_IN_A_STD, _MOST_STEPS, _LONGEST_WINDOW = 2**10, 2**20, 2**11


class MatrixProfile(WindowDistance):
    """A window's distance is that to the nearest earlier window that does not overlap it.

    The last nominal training rows stand in for the history that the first rows of the data lack.

    Parameters
    ----------
    window
        The rows in a window.
    history
        How many rows earlier the neighbour may lie. It is cut to what the training rows can fill, so that training and
        test windows have equally many neighbours to choose from.
    normalize
        Whether each window is z-normalized, as in the papers. That compares shapes alone, and hides levels and sizes.

    Examples
    --------
    >>> esabench.run("matrix_profile", "mission=demo", "detector.model.history=1000")
    """

    def __init__(self, window: int = 16, history: int = 4096, normalize: bool = False) -> None:
        require(
            window <= min(history, _LONGEST_WINDOW),
            f"detector.model.window must be at most detector.model.history and {_LONGEST_WINDOW}, not {window}.",
        )
        super().__init__(window)
        self.history, self.normalize = history, normalize

    @property
    def rows_of_history(self) -> int:
        return self.history + self.window - 1

    def learn(self, values: np.ndarray, is_nominal: np.ndarray) -> np.ndarray:
        """Return the last nominal values. They are too few for a training window to meet its own copy among them."""
        return values[np.flatnonzero(is_nominal)[-self.history :] + self.window - 1]

    def distances(self, values: np.ndarray, learned: np.ndarray) -> np.ndarray:
        steps = np.rint(np.concatenate([learned, values]) * _STEPS_IN_A_STD).clip(-_MOST_STEPS, _MOST_STEPS)
        ones = np.ones(self.window)
        sums, squares = np.correlate(steps, ones), np.correlate(steps**2, ones)
        if self.normalize:
            means = sums / self.window
            variances = squares / self.window - means**2
            scales = np.where(variances > 1, variances.clip(min=1) ** -0.5, 0)  # A flat window becomes all zeros.
            norms = self.window * (scales > 0.0).astype(float)
        else:
            means, scales = np.zeros(len(sums)), np.full(len(sums), 1 / _STEPS_IN_A_STD)
            norms = squares * scales**2
        least = _least_squares(steps, scales, means * scales, norms, self.window, len(learned))
        return np.sqrt(least.clip(min=0) / self.window)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _least_squares(
    x: np.ndarray, scales: np.ndarray, shifts: np.ndarray, norms: np.ndarray, window: int, history: int
) -> np.ndarray:
    """Return the squared distance to the nearest neighbour, for each window that starts at `history` or later.

    The window from i counts as x[i : i + window] * scales[i] - shifts[i], whose squares sum to norms[i]. As in STOMP,
    its products with its neighbours come from those of the window before, by adding one term and dropping another.
    """
    lags = history - window + 1
    result, products, squares = np.empty(len(norms) - history, np.int32), np.zeros(lags), np.empty(lags, np.float32)
    bits = squares.view(np.int32)  # They are in the order of the squares, and only integers get a vectorized minimum.
    for row in range(window - 1):
        products += x[history + row] * x[row : row + lags]
    for start in range(len(result)):
        own = start + history
        first, last = x[own], x[own + window - 1]
        norm, scale, shift = norms[own], 2 * scales[own], 2 * window * shifts[own]
        firsts, lasts = x[start:], x[start + window - 1 :]
        their_scales, their_shifts, their_norms = scales[start:], shifts[start:], norms[start:]
        for lag in range(lags):
            product = products[lag] + last * lasts[lag]
            products[lag] = product - first * firsts[lag]
            squares[lag] = norm + their_norms[lag] - scale * their_scales[lag] * product + shift * their_shifts[lag]
        least = bits[0]
        for lag in range(lags):
            least = min(least, bits[lag])
        result[start] = least
    return result.view(np.float32)
