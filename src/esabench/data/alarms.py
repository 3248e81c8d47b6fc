"""Alarms: the intervals of time in which a detector raised its flag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from esabench.data.formats.spreadsheet import names_by_cell
from esabench.data.formats.tables import RawTable
from esabench.data.resample import Grid
from esabench.intervals import Intervals, runs_by_column

_NAMES_CHANNELS = b"names_channels"


@dataclass(frozen=True, eq=False)
class Alarms:
    """Half-open intervals by channel. A detector that names no channel has the one key None."""

    by_channel: Mapping[str | None, Intervals]

    @classmethod
    def from_flags(cls, flags: np.ndarray, grid: Grid, channels: Sequence[str]) -> "Alarms":
        """Return flags as alarms: grid points a..b make [t_a, t_b + period). A vector names no channel."""
        names: Sequence[str | None] = [None] if flags.ndim == 1 else channels
        runs = runs_by_column(flags[:, None] if flags.ndim == 1 else flags)
        return cls({name: Intervals(grid.times(own.starts), grid.times(own.ends)) for name, own in zip(names, runs)})

    @classmethod
    def from_table(cls, table: RawTable, channels: Sequence[str], names_channels: bool = True) -> "Alarms":
        """Return the alarms in a table with the columns `start`, `end` and, if any is named, `channel`."""
        start, end = "start", "end"
        if "StartTime" in table and "start" not in table:
            start, end = "StartTime", "EndTime"
        starts, ends = table.times(start), table.times(end)
        table.refuse(ends < starts, end, f"is before {start}; correct or swap them.")
        ends = np.maximum(ends, starts + 1)  # An alarm of no length is its one instant.
        if "channel" not in table or (table.text("channel", optional=True) == "").all():
            if names_channels and "channel" in table and not len(table):  # It would name channels, but has no alarm.
                return cls({})
            return cls({None: Intervals.of(starts, ends)})
        known = names_by_cell(channels)
        names = table.names("channel", list(known), "channels.csv").map(known).reset_index(drop=True)
        rows_by_name = names.groupby(names).indices
        return cls({name: Intervals.of(starts[rows], ends[rows]) for name, rows in rows_by_name.items()})

    @classmethod
    def load(cls, path: Path) -> "Alarms":
        """Read what `save` wrote."""
        table = pq.read_table(path, read_dictionary=["channel"]).combine_chunks()
        starts = table["start"].cast(pa.int64()).to_numpy()
        ends = table["end"].cast(pa.int64()).to_numpy()
        if not names_channels(path):
            return cls({None: Intervals(starts, ends)})
        names = table["channel"].to_pandas()
        rows_by_name = names.groupby(names, observed=True).indices
        return cls({name: Intervals(starts[rows], ends[rows]) for name, rows in rows_by_name.items()})

    def save(self, path: Path) -> None:
        sets = [Intervals.of(), *self.by_channel.values()]  # The empty set lets concatenate work with no channel.
        positions = np.repeat(np.arange(len(self.by_channel)), [len(alarms) for alarms in self.by_channel.values()])
        columns = {
            "channel": pa.array(list(self.by_channel), pa.string()).take(positions),
            "start": pa.array(np.concatenate([alarms.starts for alarms in sets]), pa.timestamp("ns")),
            "end": pa.array(np.concatenate([alarms.ends for alarms in sets]), pa.timestamp("ns")),
        }
        pq.write_table(
            pa.table(columns, metadata={_NAMES_CHANNELS: str(self.names_channels)}),
            path,
            use_dictionary=["channel"],
            column_encoding={"start": "DELTA_BINARY_PACKED", "end": "DELTA_BINARY_PACKED"},
        )

    @property
    def names_channels(self) -> bool:
        return None not in self.by_channel

    @cached_property
    def union(self) -> Intervals:
        return Intervals.union(self.by_channel.values())

    def __len__(self) -> int:
        return sum(len(alarms) for alarms in self.by_channel.values())

    def on(self, channel: str) -> Intervals:
        """Return one channel's alarms, or an empty set if it has none."""
        return self.by_channel.get(channel, Intervals.of())

    def only(self, channels: Sequence[str]) -> "Alarms":
        """Return the alarms on these channels. Alarms that name no channel are all kept."""
        if not self.names_channels:
            return self
        return Alarms({name: self.on(name) for name in channels})

    def within(self, start: int, end: int) -> "Alarms":
        """Return the alarms cut to the span [start, end], which includes its last instant."""
        return Alarms({name: alarms.clip(start, end + 1) for name, alarms in self.by_channel.items()})

    def rows(self, grid: Grid) -> Intervals:
        """Return the rows of the grid that the union covers, even in part: row i lasts until row i + 1."""
        inside = self.union.clip(grid.start, grid.end + 1)
        return Intervals.of(grid.row_until(inside.starts), grid.row_from(inside.ends))

    def to_flags(self, grid: Grid, channels: Sequence[str]) -> np.ndarray:
        """Return which instants of the grid lie in an alarm, as (rows, channels), or as (rows,) if none is named."""

        def flags(alarms: Intervals) -> np.ndarray:
            return Intervals.of(grid.row_from(alarms.starts), grid.row_from(alarms.ends)).to_flags(grid.rows)

        if not self.names_channels:
            return flags(self.union)
        return np.stack([flags(self.on(name)) for name in channels]).T


def names_channels(path: Path) -> bool:
    """Return False for our own file from a detector that names no channel, and True for any other file.

    The metadata says so, because a file with no alarm in it has no row that could tell.
    """
    if path.suffix != ".parquet":
        return True
    metadata = pq.read_schema(path).metadata or {}
    return metadata.get(_NAMES_CHANNELS) != b"False"


def is_binary(values: np.ndarray) -> bool:
    return bool(values.dtype == bool or ((values == 0) | (values == 1)).all())


def as_scores(values: np.ndarray) -> np.ndarray:
    """Return float32 or float64 values as they are, and any others as float64."""
    return values if values.dtype in (np.float32, np.float64) else values.astype(np.float64)
