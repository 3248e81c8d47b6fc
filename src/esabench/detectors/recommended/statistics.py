"""The statistics that are watched on each channel. Each is known at a sample's own time."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from esabench.detectors.recommended.design import LONGEST_UNCHANGED, Statistic
from esabench.detectors.recommended.forecast import Forecast
from esabench.detectors.recommended.novelty import WINDOWS, Novelty

_LONGEST_WINDOW = 128
_MEASURES = ("value", "step", "direction", "moving", "error", "median", "unchanged", "distance")
"""Compiled code knows a measure by its place here. The first five are averaged over the window."""
_MEDIAN, _UNCHANGED, _DISTANCE = map(_MEASURES.index, ("median", "unchanged", "distance"))
_DISTANCE_WINDOWS = np.array(WINDOWS)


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
        numbered = np.array([(_MEASURES.index(own.measure), own.window) for own in wanted])
        found = np.empty((len(wanted), len(new)), np.float32)
        distances = np.ascontiguousarray(self._novelty.advance(new))
        self._unchanged = _fill(found, numbered, values, errors, distances, self._unchanged)
        self._values, self._errors = values[-_LONGEST_WINDOW:].copy(), errors[-_LONGEST_WINDOW:].copy()
        self._sent = sent[:, -1:].copy()
        return found


@njit(cache=True, nogil=True)
def _fill(
    found: np.ndarray, wanted: np.ndarray, values: np.ndarray, errors: np.ndarray, distances: np.ndarray, unchanged: int
) -> int:
    """Fill a row of `found` for each measure and window that is `wanted`, and return the new count of `unchanged`.

    One compiled call does them all, since on a monitor's few samples each call costs more than its arithmetic.
    """
    count = found.shape[1]
    changes = values[1:] - values[:-1]
    steps, directions = np.abs(changes), np.sign(changes)
    averaged = values, steps, directions, np.abs(directions), errors
    counts = _unchanged(steps[-count:], unchanged)
    for which in range(len(wanted)):
        row, measure, window = found[which], wanted[which, 0], wanted[which, 1]
        reach = count + window - 1
        if measure == _MEDIAN:
            for position, median in enumerate(_medians(values[-reach:], window)):
                row[position] = median
        elif measure == _UNCHANGED:
            for position in range(count):
                row[position] = counts[position] / LONGEST_UNCHANGED
        elif measure == _DISTANCE:
            own = distances[np.searchsorted(_DISTANCE_WINDOWS, window)]
            for position, mean in enumerate(means(values[-reach:], window)):
                row[position] = np.nan if np.isnan(mean) else own[position]
        else:
            for position, mean in enumerate(means(averaged[measure][-reach:], window)):
                row[position] = mean
    return int(counts[-1])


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
