"""The statistics that are watched on each channel. Each is known at a sample's own time."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from esabench.detectors.recommended import novelty

LEAD_IN = 1024
"""How many samples before a stretch its statistics need, apart from novelty's memory."""


@dataclass(frozen=True)
class Statistic:
    part: str
    measure: str
    window: int
    two_sided: bool = True
    """Whether a low value is evidence too."""
    least_width: float = 0.05
    """Its range counts as at least this wide, as a share of the range of the channel's values."""
    delay: int = 128
    """After how many samples a value joins the range."""
    weight: float = 1.0
    """The factor on its evidence."""


STATISTICS = [
    Statistic("limits", "value", 1),
    Statistic("limits", "median", 64),
    *(Statistic("variation", "step", window) for window in (1, 64, 128)),
    Statistic("variation", "direction", 128),
    Statistic("flat", "moving", 128),
    Statistic("flat", "unchanged", 1, two_sided=False, least_width=32 / LEAD_IN, delay=512),
    Statistic("forecast", "error", 4, two_sided=False),
    Statistic("forecast", "error", 64),  # A channel that has become too easy to forecast has changed too.
    Statistic("forecast", "error", 128, two_sided=False),
    # The three distances tend to rise together, so they count as one statistic.
    *(
        Statistic("novelty", "distance", window, two_sided=False, least_width=0.2, weight=1 / len(novelty.WINDOWS))
        for window in novelty.WINDOWS
    ),
]
"""The first is the value itself."""
UNCHANGED = [own.measure for own in STATISTICS].index("unchanged")
"""The place of the time since the value changed, which is at most 1."""
RANKING = STATISTICS.index(Statistic("forecast", "error", 64))
"""The place of the statistic that ranks the samples on which none is out of its range."""


def compute(values: np.ndarray, errors: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return STATISTICS x samples, from the values, their forecast errors and their novelty.

    A statistic is NaN until its window is full.
    """
    changes = np.diff(values, prepend=np.nan)
    steps = np.abs(changes)
    measures = {
        "value": {1: values},
        "median": {64: _medians(values, 64)},
        "step": _means(steps),
        "direction": _means(np.sign(changes)),
        "moving": _means(np.sign(steps)),
        "unchanged": {1: _unchanged(steps) / LEAD_IN},
        "error": _means(errors),
        "distance": dict(zip(novelty.WINDOWS, distances)),
    }
    return np.stack([measures[own.measure][own.window] for own in STATISTICS], dtype=np.float32)


def _means(values: np.ndarray) -> dict[int, np.ndarray]:
    """Return the means of the latest 1, 2, 4, ... 128 values.

    Each is that of its two halves. Unlike a running sum, that leaves no rounding behind after a huge value.
    """
    means = {1: values.astype(np.float32)}
    for half in (1, 2, 4, 8, 16, 32, 64):
        means[2 * half] = (means[half] + _delayed(means[half], half)) / 2
    return means


@njit(cache=True, nogil=True)
def _medians(values: np.ndarray, window: int) -> np.ndarray:
    """Return the medians of the latest `window` values."""
    medians = np.full(len(values), np.nan)
    ordered = np.full(window, np.inf)  # Infinity stands for the values that have not come yet.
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
        if position >= window - 1:
            medians[position] = (ordered[(window - 1) // 2] + ordered[window // 2]) / 2
    return medians


def _unchanged(steps: np.ndarray) -> np.ndarray:
    """Return for how many samples the value has stayed the same, up to LEAD_IN."""
    positions = np.arange(len(steps))
    latest_change = np.maximum.accumulate(np.where(steps != 0, positions, 0))
    return np.minimum(positions - latest_change, LEAD_IN)


def _delayed(values: np.ndarray, samples: int) -> np.ndarray:
    delayed = np.empty_like(values)
    delayed[:samples] = np.nan
    delayed[samples:] = values[:-samples]
    return delayed
