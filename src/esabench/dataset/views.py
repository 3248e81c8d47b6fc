"""Views: the thinned-out telemetry that a run stores, so that a report needs neither the data nor the cache.

A view is a range of rows cut into buckets. Each bucket keeps its lowest and highest value, so no spike is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from esabench.dataset.dataset import Dataset
from esabench.dataset.suspect_channels import SuspectChannels
from esabench.intervals import Intervals
from esabench.metrics.aspects import AspectResult
from esabench.metrics.between_rows import GridEffects
from esabench.metrics.truth import Truth
from esabench.protocols import Threshold
from esabench.thresholds.dynamic import Dynamic, DynamicLevels

_BUCKETS, _TIMELINE_BUCKETS = 160, 600
_LEAST_MARGIN = 60
_MOST_CHANNELS, _MOST_FALSE_ALARMS, _MOST_EVENTS = 3, 5, 1000
_MOST_SPANS = 200


@dataclass(frozen=True, eq=False)
class Views:
    dataset: Dataset
    truth: Truth
    result: AspectResult
    flags: np.ndarray
    """Whether an alarm covers each test row."""
    row_scores: np.ndarray | None
    """Each test row's largest score."""
    scores: np.ndarray | None
    """The detector's own scores: a vector, or a column for each target."""
    in_raw_units: bool
    """Whether each column of `scores` is in its channel's units, so that columns cannot be compared."""
    levels: Sequence[float]
    """The threshold's one level, or one for each target, or none."""

    def table(self, effects: GridEffects, threshold: Threshold | None) -> pd.DataFrame:
        """Return a row for the timeline, for each event and for each of the longest false alarms.

        It has `kind`, `name`, the buckets' `times`, the share of each that is `alarmed`, its largest `score`, and for
        some `channels` its `low`, `high` and label `code`. `level` is the threshold, if it is fixed. `by_grid` marks
        a miss or a false alarm that only the grid caused. `labels` and `alarms` hold exact times, not buckets.

        Under the dynamic `threshold`, `score` is the smoothed error of the channel `score_channel`, and `upper_level`
        and `lower_level` hold each bucket's levels.
        """
        grid, truth, scores = self.dataset.test_grid, self.truth, self.scores
        are_comparable = scores is not None and scores.ndim == 2 and not self.in_raw_units
        suspects = SuspectChannels(self.dataset.test, self.result.alarms, scores if are_comparable else None)
        rows = [self._view("timeline", "", grid.start, grid.end, self._busiest_channels(), False)]
        for event in np.argsort(truth.event_starts, kind="stable")[:_MOST_EVENTS]:
            channels = [truth.channels[i] for i in np.unique(truth.rows.channel[truth.rows.event == event])]
            span = truth.event_starts[event], truth.event_ends[event]
            if len(channels) > _MOST_CHANNELS:
                channels = suspects.in_order(channels, *span)
            rows.append(
                self._view("event", truth.events.index[event], *span, channels, effects.is_missed_by_grid[event])
            )
        false = self.result.outcome.false_alarms
        for number, alarm in enumerate(np.argsort(-false.lengths, kind="stable")[:_MOST_FALSE_ALARMS], 1):
            span = false.starts[alarm], false.ends[alarm]
            inside = truth.channels, span[0], span[1] - 1
            channels = suspects.alarmed(*inside) or suspects.in_order(*inside)
            rows.append(self._view("false alarm", str(number), *span, channels, effects.is_false_by_grid[alarm]))
        if type(threshold) is Dynamic:  # A subclass may have other levels.
            self._add_dynamic_levels(rows, threshold)
        return pd.DataFrame(rows)

    def _busiest_channels(self) -> list[str]:
        """Return the scored channels: first those with most labels, and among equals those with most alarms."""
        channels, alarms = self.truth.channels, self.result.alarms
        labels = dict(zip(channels, np.bincount(self.truth.rows.channel, minlength=len(channels))))
        return sorted(channels, key=lambda name: (-labels[name], -len(alarms.on(name))))

    def _add_dynamic_levels(self, views: list[dict[str, Any]], dynamic: Dynamic) -> None:
        """Give each view the error and the levels of that one of its channels which came nearest to an alarm."""
        assert self.scores is not None
        grid, errors = self.dataset.test_grid, self.scores.reshape(len(self.scores), -1)
        nearest = [-1.0] * len(views)
        for channel in dict.fromkeys(name for view in views for name in view["channels"]):
            own = errors[:, self.dataset.targets.index(channel)]
            comparison = DynamicLevels(dynamic, own, self.dataset.test.column(channel))
            for position, view in enumerate(views):
                if channel not in view["channels"]:
                    continue
                times = view["times"]
                score, upper, lower = comparison.in_buckets(grid.row_from(times))
                inside = (times[1:] > view["start"].value) & (times[:-1] <= view["end"].value) & (upper > 0)
                nearness = np.max(score[inside] / upper[inside], initial=0)
                if nearness > nearest[position]:
                    nearest[position] = nearness
                    view |= {"score": score, "score_channel": channel, "upper_level": upper, "lower_level": lower}

    def _view(self, kind: str, name: str, start: int, end: int, channels: list[str], by_grid: bool) -> dict[str, Any]:
        grid, channels = self.dataset.test_grid, channels[:_MOST_CHANNELS]
        first, stop = grid.row_until(start), grid.row_from(end) + 1
        margin = max((stop - first) // 2, _LEAST_MARGIN)
        rows = slice(max(first - margin, 0), min(stop + margin, grid.rows))
        count = rows.stop - rows.start
        buckets = _TIMELINE_BUCKETS if kind == "timeline" else _BUCKETS
        cuts = np.unique(np.arange(buckets) * count // buckets)
        times = grid.times(rows.start + np.append(cuts, count))
        columns = [self.dataset.test.column(channel)[rows] for channel in channels]
        score, level = self._score_and_level(rows, cuts)
        return {
            "kind": kind,
            "name": name,
            "start": pd.Timestamp(start),
            "end": pd.Timestamp(end),
            "times": times,
            "alarmed": np.add.reduceat(self.flags[rows], cuts, dtype=np.float32) / np.diff(cuts, append=count),
            "score": score,
            "level": level,
            "level_is_subtracted": level is not None and len(self.levels) > 1,
            "score_channel": None,
            "upper_level": None,
            "lower_level": None,
            "channels": channels,
            "low": [np.minimum.reduceat(column, cuts) for column in columns],
            "high": [np.maximum.reduceat(column, cuts) for column in columns],
            "code": [np.maximum.reduceat(self.dataset.test_codes(channel)[rows], cuts) for channel in channels],
            "by_grid": bool(by_grid),
            "labels": [self._labels(channel, times[0], times[-1]) for channel in channels],
            "alarms": _spans(self.result.alarms.union.clip(times[0], times[-1]), times),
        }

    def _score_and_level(self, rows: slice, cuts: np.ndarray) -> tuple[np.ndarray | None, float | None]:
        """Return each bucket's largest score, and the level above which it alarms if there is one.

        Where each channel has a level of its own, the score is the largest excess over it, and so alarms above 0.
        """
        levels, scores = self.levels, self.scores
        if self.row_scores is None or scores is None:
            return None, None
        if not levels:
            return np.fmax.reduceat(self.row_scores[rows], cuts), None
        if scores.ndim == 1 or (len(levels) == 1 and not self.in_raw_units):
            return np.fmax.reduceat(self.row_scores[rows], cuts).astype(np.float64), levels[0]
        positions = [self.dataset.targets.index(name) for name in self.dataset.scored]
        largest = np.stack([np.fmax.reduceat(scores[rows, i], cuts) for i in positions], 1).astype(np.float64)
        if len(levels) == 1:
            return np.fmax.reduce(largest, axis=1), levels[0]
        return np.fmax.reduce(largest - np.array(levels)[positions], axis=1), 0.0

    def _labels(self, channel: str, start: int, end: int) -> list[int]:
        """Return the channel's label rows that meet a span, as one flat list: start, end, code, start, and so on."""
        labels, own = self.dataset.catalog.label_arrays, self.dataset.catalog.label_rows_on(channel)
        shown = own[(labels.end[own] >= start) & (labels.start[own] <= end)]
        return list(np.stack([labels.start[shown], labels.end[shown], labels.code[shown]], 1).ravel().tolist())


def _spans(alarms: Intervals, bucket_edges: np.ndarray) -> list[int]:
    """Return the alarms as a flat list of starts and ends. If there are many, those within a bucket are merged."""
    if len(alarms) > _MOST_SPANS:
        alarms = Intervals.of(alarms.starts, alarms.ends, gap=int(np.diff(bucket_edges).max()))
    return list(np.stack([alarms.starts, alarms.ends], 1).ravel().tolist())
