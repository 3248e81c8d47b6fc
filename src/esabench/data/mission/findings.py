"""Measuring a channel's samples: their usual step, a clock that jumps, a counter that wraps, a large offset."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from esabench.data.formats.times import DAY

YEAR = 365 * DAY

# Where clocks start: NTP's, CCSDS's, Unix's, GPS's and J2000.
_CLOCK_ORIGINS = [pd.Timestamp(year, 1, 1).value for year in (1900, 1958, 1970, 1980, 2000)]
_SAMPLES_TO_JUDGE = 100_000


@dataclass(frozen=True)
class Jump:
    """A gap in a channel's times of over a year, and longer than all the rest of its span."""

    before: int
    after: int
    is_reset: bool
    """Whether the samples before it are few, and lie where a clock starts."""


def usual_step(times: np.ndarray) -> int | None:
    """Return the median time between samples, or None if there is only one."""
    steps = np.diff(times[:_SAMPLES_TO_JUDGE])
    if not len(steps):
        return None
    return int(np.partition(steps, (len(steps) - 1) // 2)[(len(steps) - 1) // 2])


def round_step(step: int) -> int:
    """Return a step without its jitter: the roundest time within 1% of it, such as 60 s for 59.98 s."""
    for unit in (3600 * 10**9, 60 * 10**9, *(10**power for power in range(9, 0, -1))):
        rounded = round(step / unit) * unit
        if abs(rounded - step) <= step / 100:
            return rounded
    return step


def find_jump(times: np.ndarray) -> Jump | None:
    """Return the jump in ascending times, if they have one."""
    if len(times) < 3 or int(times[-1]) - int(times[0]) < YEAR:
        return None
    earlier = int(np.argmax(np.diff(times).view(np.uint64))) + 1
    first, before, after, last = (int(times[position]) for position in (0, earlier - 1, earlier, -1))
    if after - before < max(YEAR, (before - first) + (last - after)):
        return None
    is_at_an_origin = any(origin - DAY <= first and before < origin + YEAR for origin in _CLOCK_ORIGINS)
    return Jump(before, after, is_at_an_origin and earlier < len(times) / 2)


def bulk_of(times: np.ndarray) -> list[int] | None:
    """Return the first and last of ascending times, without the few at each end. None if there are too few to tell."""
    few = max(len(times) // 100, 3)
    return [int(times[few]), int(times[-1 - few])] if len(times) >= 20 else None


def steps_back(steps: np.ndarray) -> np.ndarray:
    """Return the positions of the steps that go against the usual direction, as a counter's does when it is reset."""
    falls, rises = steps < 0, steps > 0
    return np.flatnonzero(falls if np.count_nonzero(falls) <= np.count_nonzero(rises) else rises)


def causal_offset(values: np.ndarray, training_samples: int) -> float:
    """Return what to subtract from a channel, going by its training samples alone.

    Rows before a channel's first sample hold that sample. If it comes after training, it is itself subtracted, so
    that those rows are 0 whatever it is.
    """
    training = values[:training_samples]
    if not len(training):
        return float(values[0])
    if training.min() == training.max() and abs(training[0]) >= 2**24:  # float32 would lose a later step of 1.
        return float(training[0])
    return offset_of(training)


def offset_of(values: np.ndarray) -> float:
    """Return the round number to subtract so that float32 keeps a channel's signal; 0 if it keeps it anyway.

    The signal is lost if it is tiny beside its level, and float32's steps there are not much finer than it is.
    """
    if values.dtype != np.float64 or len(values) < 2:
        return 0.0
    level = float(np.median(values[:: len(values) // _SAMPLES_TO_JUDGE + 1]))
    rounding = abs(level) * 1e-14  # Differences below this are float64's own.
    spread = _typical(values - level, rounding)
    if not 0 < spread < abs(level) / 10_000:
        return 0.0
    spacing = float(np.spacing(np.float32(abs(level))))
    is_coarse = spread < 16 * spacing or _typical(np.diff(values), rounding) < 2 * spacing
    if not is_coarse or np.array_equal(values, values.astype(np.float32)):
        return 0.0
    return round(level, -math.ceil(math.log10(spread)) - 1)


def _typical(differences: np.ndarray, least: float) -> float:
    """Return the median size of the differences that exceed `least`, or 0 if none does."""
    sizes = np.abs(differences)
    sizes = sizes[sizes > least]
    return float(np.median(sizes[:: len(sizes) // _SAMPLES_TO_JUDGE + 1])) if len(sizes) else 0.0
