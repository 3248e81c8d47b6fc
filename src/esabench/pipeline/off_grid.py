"""Moving an alarm's start from its grid row to the time of the raw sample that raised it."""

from collections.abc import Callable

import numpy as np

from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.intervals import Intervals
from esabench.plug_in_calls import SampleScores


def at_sample_times(
    alarms: Alarms, scores_of: Callable[[str], SampleScores | None], test: Telemetry, levels: list[float]
) -> Alarms:
    """Return the alarms with each start moved back from its row to the raw sample that raised it.

    That is the first sample above the threshold's level among those since the previous row. `levels` holds one level,
    or one for each target. If it is empty, the sample with the highest score is taken.
    """
    moved = dict(alarms.by_channel)
    for channel, own in alarms.by_channel.items():
        if channel is None or not len(own):
            continue
        samples = scores_of(channel)
        if samples is not None:
            times, scores = samples
            if levels:
                level = levels[test.targets.index(channel) if len(levels) > 1 else 0]
                scores = np.where(scores > np.float64(level), 1.0, np.nan)
            starts = _times_of_highest(own.starts - test.grid.period, own.starts, times, scores)
            moved[channel] = Intervals(np.maximum(starts, test.grid.start), own.ends)
    return Alarms(moved)


def _times_of_highest(after: np.ndarray, until: np.ndarray, times: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return the time of the first highest score in each span (after, until]. A span with no score gives its end."""
    samples = Intervals(np.searchsorted(times, after, "right"), np.searchsorted(times, until, "right"))
    positions, spans = samples.positions(), np.repeat(np.arange(len(after)), samples.lengths)
    is_scored = ~np.isnan(scores[positions])
    positions, spans = positions[is_scored], spans[is_scored]
    highest_first = np.lexsort((-scores[positions].astype(np.float64), spans))
    with_samples, firsts = np.unique(spans[highest_first], return_index=True)
    found = until.copy()
    found[with_samples] = times[positions[highest_first[firsts]]]
    return found
