"""The small pictures of the telemetry that a run keeps, so that a report needs neither the data nor the cache.

A view is a range of rows cut into buckets. Each keeps its lowest and highest value, so no spike is lost.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from esabench.metrics.aspects import Evaluation
from esabench.metrics.truth import Truth
from esabench.pipeline.dataset import Dataset

_BUCKETS, _TIMELINE_BUCKETS = 160, 600
_LEAST_MARGIN = 60
_MOST_CHANNELS, _MOST_FALSE_ALARMS, _MOST_EVENTS = 3, 5, 1000


def views(
    dataset: Dataset, truth: Truth, result: Evaluation, flags: np.ndarray, scores: np.ndarray | None
) -> pd.DataFrame:
    """Return a row for each view: `kind` (timeline, event or false alarm), `name`, the buckets' `times`, the share of
    each that is `alarmed`, its largest `score`, and for some `channels` its `low`, `high` and label `code`."""
    grid = dataset.test_grid

    def view(
        kind: str, name: str, start: int, end: int, channels: list[str], buckets: int = _BUCKETS
    ) -> dict[str, Any]:
        first, stop = grid.row_until(start), grid.row_from(end) + 1
        margin = max((stop - first) // 2, _LEAST_MARGIN)
        rows = slice(max(first - margin, 0), min(stop + margin, grid.rows))
        count = rows.stop - rows.start
        cuts = np.unique(np.arange(buckets) * count // buckets)
        columns = [dataset.test.column(channel)[rows] for channel in channels]
        return {
            "kind": kind,
            "name": name,
            "start": pd.Timestamp(start),
            "end": pd.Timestamp(end),
            "times": grid.times(rows.start + np.append(cuts, count)),
            "alarmed": np.add.reduceat(flags[rows], cuts, dtype=np.float32) / np.diff(cuts, append=count),
            "score": None if scores is None else np.fmax.reduceat(scores[rows], cuts),
            "channels": channels,
            "low": [np.minimum.reduceat(column, cuts) for column in columns],
            "high": [np.maximum.reduceat(column, cuts) for column in columns],
            "code": [np.maximum.reduceat(dataset.test_codes(channel)[rows], cuts) for channel in channels],
        }

    timeline = view("timeline", "", grid.start, grid.end, [], _TIMELINE_BUCKETS)
    return pd.DataFrame([timeline, *(view(*subject) for subject in _subjects(dataset, truth, result))])


def _subjects(dataset: Dataset, truth: Truth, result: Evaluation) -> Iterator[tuple[str, str, int, int, list[str]]]:
    """Yield the kind, name, start, end and channels of each event and of the longest false alarms."""
    for event in np.argsort(truth.event_starts, kind="stable")[:_MOST_EVENTS]:
        channels = [truth.channels[i] for i in np.unique(truth.rows.channel[truth.rows.event == event])]
        span = truth.event_starts[event], truth.event_ends[event]
        yield "event", truth.events.index[event], *span, channels[:_MOST_CHANNELS]
    false = result.outcome.false_alarms
    for number, alarm in enumerate(np.argsort(-false.lengths, kind="stable")[:_MOST_FALSE_ALARMS], 1):
        start, end = false.starts[alarm], false.ends[alarm]
        channels = [name for name in truth.channels if result.alarms.on(name).meets(start, end)]
        yield "false alarm", str(number), start, end, (channels or _most_moved(dataset, start, end))[:_MOST_CHANNELS]


def _most_moved(dataset: Dataset, start: int, end: int) -> list[str]:
    """Return the scored channels, with those that stray farthest in a span first."""
    grid = dataset.test_grid

    def distance(name: str) -> float:
        column = dataset.test.column(name)
        usual = column[:: len(column) // 2000 + 1].astype(np.float64)
        return np.abs(column[grid.row_until(start) : grid.row_from(end)] - usual.mean()).max() / (usual.std() or 1.0)

    return sorted(dataset.scored, key=distance, reverse=True)
