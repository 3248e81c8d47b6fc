"""The labels as the five aspects see them: on some channels, over a span, for a selection of events."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from esabench.data.formats.names import plain
from esabench.data.formats.times import DAY, iso
from esabench.data.mission.catalog import ANOMALY, RARE_EVENT, Catalog
from esabench.errors import EsabenchError, require, require_known, suggestion
from esabench.intervals import Intervals

Selection = str | Mapping[str, str | Sequence[str]]

DROP, CLIP = "drop", "clip"
EDGE_RULES = (DROP, CLIP)

_SELECTIONS = {"all": [ANOMALY, RARE_EVENT], "anomalies": [ANOMALY]}
_LONGEST_SPAN = 140 * 365 * DAY  # Affiliation counts half nanoseconds in int64.


@dataclass(frozen=True, eq=False)
class LabelRows:
    """Closed intervals, each of one event. Events and channels are positions in the Truth's lists."""

    event: np.ndarray
    start: np.ndarray
    end: np.ndarray
    channel: np.ndarray

    def __getitem__(self, index: np.ndarray) -> "LabelRows":
        return LabelRows(self.event[index], self.start[index], self.end[index], self.channel[index])

    def merged(self) -> "LabelRows":
        """Return each event's rows merged into fragments, across channels. A fragment's channel is -1."""
        starts = self.start[np.lexsort((self.start, self.event))]
        by_end = np.lexsort((self.end, self.event))
        ends, events = self.end[by_end], self.event[by_end]
        breaks = np.ones(len(starts) + 1, bool)
        breaks[1:-1] = (starts[1:] > ends[:-1]) | (events[1:] != events[:-1])
        first = breaks[:-1]
        return LabelRows(events[first], starts[first], ends[breaks[1:]], np.full(first.sum(), -1))


def selected_events(events: pd.DataFrame, selection: Selection) -> np.ndarray:
    """Return a mask of the events that count.

    `selection` is `all`, `anomalies`, or the wanted values of any columns of anomaly_types.csv.
    """
    if not isinstance(selection, Mapping):
        require_known("events selection", selection, _SELECTIONS)
        return events["Category"].isin(_SELECTIONS[selection]).to_numpy()
    headers = {plain(header): header for header in events.columns}
    names_categories = "category" in map(plain, selection)
    chosen = np.ones(len(events), bool) if names_categories else selected_events(events, "all")
    for header, values in selection.items():
        if plain(header) not in headers:
            raise EsabenchError(f"anomaly_types.csv has no column '{header}'. {suggestion(header, events.columns)}")
        cells = events[headers[plain(header)]]
        plain_cells = cells.map(plain)
        wanted = list(values) if isinstance(values, list | tuple) else [values]
        for value in wanted:
            require(plain(value) in set(plain_cells), f"No event has {header} '{value}'. {suggestion(value, cells)}")
        chosen = chosen & plain_cells.isin([plain(value) for value in wanted]).to_numpy()
    return chosen


class Truth:
    """The label rows and the selected events on some channels, from `start` to `end`.

    A label row that crosses an end of the span is left out, as in the official code, or with `clip` cut to it.
    `ends_with_data` says that nothing was recorded after the span, so that a row that outlasts it is always cut.
    """

    def __init__(
        self,
        catalog: Catalog,
        channels: Sequence[str],
        start: int,
        end: int,
        events: Selection,
        edge_events: str = DROP,
        ends_with_data: bool = False,
    ) -> None:
        require_known("edge_events", edge_events, EDGE_RULES)
        require(0 <= end - start < _LONGEST_SPAN, f"{iso(start)} to {iso(end)} is not a span; check its ends.")
        self.start, self.end, self.channels = start, end, list(channels)

        self._catalog, labels = catalog, catalog.label_arrays
        starts, ends, channel = labels.start, labels.end, np.full(len(labels.start), -1)
        for position, name in enumerate(self.channels):
            channel[catalog.label_rows_on(name)] = position
        meets_span = (channel >= 0) & (ends >= start) & (starts <= end)
        if edge_events == CLIP:
            starts = np.maximum(starts, start)
        if edge_events == CLIP or ends_with_data:
            ends = np.minimum(ends, end)
        kept = meets_span & (starts >= start) & (ends <= end)
        self.rows_left_out = int((meets_span & ~kept).sum())
        """Rows that cross an end of the span."""

        event = labels.event[kept]
        counted = np.zeros(len(catalog.events), bool)
        counted[event] = True
        counted &= selected_events(catalog.events, events)
        self._counted = np.flatnonzero(counted)

        number = np.where(counted, np.cumsum(counted) - 1, -1)
        self._set_rows(LabelRows(number[event], starts[kept], ends[kept], channel[kept]))
        self.label_rows = np.flatnonzero(kept)[self.all_rows.event >= 0]
        """Where `rows` stand among the catalog's labels."""

    @cached_property
    def events(self) -> pd.DataFrame:
        """The selected events that have a row here."""
        return self._catalog.events.take(self._counted)

    @cached_property
    def subsystems(self) -> np.ndarray:
        """Each channel's subsystem, which may be missing."""
        by_channel = dict(self._catalog.channels["subsystem"].items())
        return np.array([by_channel[name] for name in self.channels], object)

    def _set_rows(self, all_rows: LabelRows) -> None:
        self.all_rows = all_rows
        """Unselected events' rows have event -1."""
        self.rows = all_rows[all_rows.event >= 0]
        self.labelled = Intervals.of(all_rows.start, all_rows.end)
        """The union of all rows. Its ends are included, so it may hold points."""
        self.event_starts = self.earliest_by_event(self.rows, self.rows.start)
        self.event_ends = -self.earliest_by_event(self.rows, -self.rows.end)

    def __len__(self) -> int:
        return len(self._counted)

    def ending_at(self, ends: np.ndarray) -> "Truth":
        """Return the same labels with other ends for `all_rows`, cut to the span."""
        changed = copy.copy(self)
        changed._set_rows(replace(self.all_rows, end=np.minimum(ends, self.end)))
        return changed

    def any_by_event(self, rows: LabelRows, mask: np.ndarray) -> np.ndarray:
        """Return, for each event, whether `mask` holds on any of its rows."""
        return np.bincount(rows.event[mask], minlength=len(self)) > 0

    def earliest_by_event(self, rows: LabelRows, instants: np.ndarray) -> np.ndarray:
        """Return, for each event, the least of its rows' `instants`; the largest int64 if it has no row."""
        earliest = np.full(len(self), np.iinfo(np.int64).max)
        np.minimum.at(earliest, rows.event, instants)
        return earliest
