"""The statistics that are watched on each channel. Each is known at a sample's own time."""

from dataclasses import dataclass

import numpy as np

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


STATISTICS = [
    *(Statistic("limits", "mean", window) for window in (1, 16, 64)),
    *(Statistic("variation", "step", window) for window in (1, 16, 64)),
    *(Statistic("variation", "deviation", window) for window in (16, 128)),
    *(Statistic("flat", "moving", window) for window in (64, 128)),
    Statistic("flat", "unchanged", 1, two_sided=False, least_width=32 / LEAD_IN, delay=512),
    *(Statistic("forecast", "error", window, two_sided=False) for window in (1, 4, 16, 64)),
    *(Statistic("novelty", "distance", window, two_sided=False, least_width=0.2) for window in novelty.WINDOWS),
]
"""The first is the value itself."""
UNCHANGED = [own.measure for own in STATISTICS].index("unchanged")
"""The place of the time since the value changed, which is at most 1."""
RANKING = STATISTICS.index(Statistic("forecast", "error", 16, two_sided=False))
"""The place of the statistic that ranks the samples on which none is out of its range."""


def compute(values: np.ndarray, errors: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return STATISTICS x samples, from the values, their forecast errors and their novelty.

    A statistic is NaN until its window is full.
    """
    steps = np.abs(np.diff(values, prepend=np.nan))
    means = _means(values)
    measures = {
        "mean": means,
        "step": _means(steps),
        "deviation": _deviations(means),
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


def _deviations(means: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Return the standard deviations of the windows that have these means."""
    variance, deviations = np.zeros_like(means[1]), {}
    for half in list(means)[:-1]:
        between = (means[half] - _delayed(means[half], half)) / 2
        variance = (variance + _delayed(variance, half)) / 2 + between**2
        deviations[2 * half] = np.sqrt(variance)
    return deviations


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
