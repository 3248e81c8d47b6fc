"""Moving an alarm's start from its grid row to the time of the raw sample that raised it."""

import numpy as np

from esabench.config.components import blamed_on, class_name
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.intervals import Intervals
from esabench.protocols import ScoresSamples


def at_sample_times(alarms: Alarms, model: ScoresSamples, test: Telemetry, levels: list[float]) -> Alarms:
    """Return the alarms with each start moved back from its row to the raw sample that raised it.

    That is the first sample above the threshold's level among those since the previous row. `levels` holds one level,
    or one for each target. If it is empty, the sample with the highest score is taken.
    """
    moved = dict(alarms.by_channel)
    for channel, own in alarms.by_channel.items():
        if channel is None or not len(own):
            continue
        with blamed_on(class_name(model)):
            samples = model.sample_scores(test, channel)
        if samples is not None:
            times, scores = (np.asarray(array) for array in samples)
            require(
                times.ndim == 1
                and times.shape == scores.shape
                and times.dtype == np.int64
                and (times[1:] >= times[:-1]).all(),
                f"{class_name(model)}.sample_scores must return ascending int64 times, and a score for each.",
            )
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
