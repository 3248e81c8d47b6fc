"""The statistics that are watched on each channel. Each is known at a sample's own time."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from esabench.detectors.recommended.design import LONGEST_UNCHANGED, Statistic
from esabench.detectors.recommended.forecast import Forecast
from esabench.detectors.recommended.novelty import WINDOWS, Novelty

_LONGEST_WINDOW = 128


class Statistics:
    """One pass over a channel's samples. It carries what the next samples' windows reach back to.

    A statistic is NaN while its window reaches before the first sample, or holds a sample that is NaN.
    """

    def __init__(self, novelty: Novelty, commands: int) -> None:
        self._novelty = novelty
        self._values = np.full(_LONGEST_WINDOW, np.nan)
        self._errors = np.full(_LONGEST_WINDOW, np.nan)
        self._sent = np.zeros((commands, 1), bool)
        self._unchanged = 0

    def advance(self, new: np.ndarray, sent: np.ndarray, forecast: Forecast, wanted: Sequence[Statistic]) -> np.ndarray:
        """Return `wanted` x samples for one or more `new` values. `sent` marks the commands before each."""
        values, sent = np.concatenate([self._values, new]), np.concatenate([self._sent, sent], axis=1)
        errors = np.concatenate([self._errors, forecast.errors(values, sent)])
        changes = values[1:] - values[:-1]
        steps, directions = np.abs(changes), np.sign(changes)
        averaged = {"value": values, "step": steps, "direction": directions, "error": errors}
        averaged["moving"] = np.abs(directions)
        unchanged = _unchanged(steps[-len(new) :], self._unchanged)
        distances = self._novelty.advance(new)

        found = np.empty((len(wanted), len(new)), np.float32)
        for row, own in zip(found, wanted):
            reach = len(new) + own.window - 1
            if own.measure == "median":
                row[:] = _medians(values[-reach:], own.window)
            elif own.measure == "unchanged":
                row[:] = unchanged / LONGEST_UNCHANGED
            elif own.measure == "distance":
                is_incomplete = np.isnan(means(values[-reach:], own.window))
                row[:] = np.where(is_incomplete, np.nan, distances[WINDOWS.index(own.window)])
            else:
                row[:] = means(averaged[own.measure][-reach:], own.window)
        self._values, self._errors = values[-_LONGEST_WINDOW:].copy(), errors[-_LONGEST_WINDOW:].copy()
        self._sent, self._unchanged = sent[:, -1:].copy(), int(unchanged[-1])
        return found


@njit(cache=True, nogil=True)
def means(values: np.ndarray, window: int) -> np.ndarray:
    """Return, as float32, the mean of each full window along the last axis. `window` is a power of 2.

    Each mean is that of its two halves. Unlike a running sum, that leaves no rounding behind after a huge value, and
    does not depend on where the values begin.
    """
    sums, half = values.astype(np.float32).ravel(), 1
    spare = sums.copy()
    while half < window:  # Sums that run over the end of a row are cut off below.
        later = sums[half:]
        for position in range(len(later)):
            spare[position] = later[position] + sums[position]
        sums, spare, half = spare, sums, 2 * half
    return sums.reshape(values.shape)[..., : values.shape[-1] - window + 1] / np.float32(window)


@njit(cache=True, nogil=True)
def _medians(values: np.ndarray, window: int) -> np.ndarray:
    """Return the median of each full window."""
    medians = np.full(len(values), np.nan)
    ordered = np.full(window, np.inf)  # Infinity stands for NaN, and for the values that have not come yet.
    values = np.where(np.isnan(values), np.inf, values)
    for position, value in enumerate(values):
        oldest = values[position - window] if position >= window else np.inf
        # The oldest value leaves a gap, which moves to where the new one belongs.
        gap = min(np.searchsorted(ordered, oldest), window - 1)
        while gap > 0 and ordered[gap - 1] > value:
            ordered[gap] = ordered[gap - 1]
            gap -= 1
        while gap < window - 1 and ordered[gap + 1] < value:
            ordered[gap] = ordered[gap + 1]
            gap += 1
        ordered[gap] = value
        if ordered[-1] < np.inf:
            medians[position] = (ordered[(window - 1) // 2] + ordered[window // 2]) / 2
    return medians[window - 1 :]


@njit(cache=True, nogil=True)
def _unchanged(steps: np.ndarray, count: int) -> np.ndarray:
    """Return for how many samples the value has stayed the same, going on from `count`."""
    counts = np.empty(len(steps), np.int64)
    for position, step in enumerate(steps):
        count = min(count + 1, LONGEST_UNCHANGED) if step == 0 else 0
        counts[position] = count
    return counts
