"""Where a channel's cells are, in a table with a column for each channel or with a row for each sample."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from esabench.data.formats.names import plain, same_name
from esabench.data.formats.tables import RawTable
from esabench.data.formats.timed import TimedTable
from esabench.data.mission import tags
from esabench.errors import require

_NAME_HEADERS = ("parameter", "parametername", "param", "channel", "mnemonic", "variable", "signal", "tag", "name")
_VALUE_HEADERS = ("value", "engvalue", "engineeringvalue", "calibratedvalue", "val")
_SERIES_HEADERS = ("field", "metric", "metricname", "measurement", "sensor", "sensorid", "sensorname", "series", "key")
"""Beside a column of values, these name the series even if no time repeats."""
_INFLUX_NAME, _INFLUX_VALUE = "_field", "_value"
_JOINT = "."


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows of one file that belong to one channel."""

    table: RawTable
    times: np.ndarray
    column: str | None
    """None if the file has only times."""


@dataclass(frozen=True, eq=False)
class _ChannelRows:
    column: str
    rows: np.ndarray


class SampleTable:
    """One file of many channels. `listed` are the names that the mission's tables know.

    Where tags divide a parameter or a column into series, each is a channel with a name like `temp.sensor1`.
    """

    def __init__(self, timed: TimedTable, listed: Collection[str] = ()) -> None:
        self.timed, self._listed = timed, listed
        headers = {plain(header): header for header in timed.value_headers if header not in listed}
        names = [headers[header] for header in _NAME_HEADERS if header in headers]
        values = [headers[header] for header in _VALUE_HEADERS if header in headers]
        self._value_header = values[0] if values else ""
        self._is_influx = _INFLUX_NAME in timed.value_headers and self._value_header == _INFLUX_VALUE
        if self._is_influx:
            names = [_INFLUX_NAME]
        self._name_headers = names[:1] if values else []
        """The column of parameters, if it has one beside a column of values."""
        self.is_long = bool(self._name_headers)
        """Whether it has a row for each sample."""

    @property
    def naming_headers(self) -> list[str]:
        """The columns that name channels, apart from a usual column of parameters."""
        return [_INFLUX_NAME, *self._tags] if self._is_influx else self._tags

    @cached_property
    def _tags(self) -> list[str]:
        timed, table = self.timed, self.timed.table
        if self.is_long:
            known = tags.of_influx(timed) if self._is_influx else []
            return known + tags.of_repeats(timed, [*self._name_headers, *known], self._value_header)
        usual = [header for header in timed.value_headers if self._value_header and plain(header) in _SERIES_HEADERS]
        known = [header for header in usual if tags.is_tag(table, header) and table.cells(header).nunique() > 1]
        return known + tags.of_repeats(timed, known) or tags.in_turn(timed)

    @cached_property
    def _channel_rows(self) -> dict[str, _ChannelRows]:
        """The rows of each channel that has only some of the file's rows, by its name."""
        table = self.timed.table
        if self.is_long:
            table.text(self._name_headers[0])  # It refuses a row without a name.
            series = _rows_by_cells(table, [*self._name_headers, *self._tags])
            found = [(cells, _ChannelRows(self._value_header, rows)) for cells, rows in series.items()]
        elif self._tags:
            series = _rows_by_cells(table, self._tags)
            found = [
                (cells if header == self._value_header else (header, *cells), _ChannelRows(header, rows))
                for header in self.timed.value_headers
                if header not in self._tags and not tags.describes_series(table, header, self._tags)
                for cells, rows in series.items()
            ]
        else:
            return {}
        places = {_JOINT.join(filter(None, parts)) or place.column: place for parts, place in found}
        require(len(places) == len(found), f"{table.name}: two series get one name from their tags; rename one.")
        return places

    @property
    def names(self) -> list[str]:
        """The names of the channels and telecommands in the file, in its order."""
        return list(self._channel_rows) if self.is_long or self._tags else self.timed.value_headers

    def column_of(self, name: str) -> str:
        """Return the header above the cells of one of its `names`."""
        return self._channel_rows[name].column if name in self._channel_rows else name

    def cells_of(self, name: str) -> Cells | None:
        """Return a channel's or telecommand's cells, or None if the file has none."""
        table = self.timed.table
        header = None if name in self._channel_rows else self._spelling(name, table.headers)
        if header is not None:
            return Cells(table, self.timed.times, header)
        spelling = self._spelling(name, self._channel_rows)
        place = self._channel_rows[spelling] if spelling else self._named_by_other_tags(name)
        if place is None:
            return None
        return Cells(table.rows(place.rows), self.timed.times[place.rows], place.column)

    def _named_by_other_tags(self, name: str) -> _ChannelRows | None:
        """Return a channel's rows if its name has other tags than this file needs, as in a larger export."""
        column = self._value_header
        if not self.is_long:
            column = next((header for header in self.timed.value_headers if name.startswith(header + _JOINT)), column)
            name = name.removeprefix(column + _JOINT)
        if not column:
            return None
        found = [
            rows
            for cells, rows in self._rows_by_all_tags.items()
            if _is_made_of(name, cells) and (not self.is_long or _starts_with(name, cells[0]))
        ]
        return _ChannelRows(column, np.sort(np.concatenate(found))) if found else None

    @cached_property
    def _rows_by_all_tags(self) -> dict[tuple[str, ...], np.ndarray]:
        table, first = self.timed.table, self._name_headers
        others = [header for header in self.timed.value_headers if header not in first and tags.is_tag(table, header)]
        return _rows_by_cells(table, first + others) if first or others else {}

    def _spelling(self, name: str, found: Collection[str]) -> str | None:
        """Return how the file spells a name, or None. A spelling that is exactly another channel's name is not used."""
        if name in found:
            return name
        same = [other for other in found if same_name(other, name) and other not in self._listed]
        require(len(same) <= 1, f"{self.timed.table.name} has {len(same)} columns named '{name}'; keep one.")
        return same[0] if same else None


def _rows_by_cells(table: RawTable, headers: Sequence[str]) -> dict[tuple[str, ...], np.ndarray]:
    """Return the positions of the rows that agree in some columns, by their cells there, in the file's order."""
    numbers = tags.series_numbers(table, headers)
    groups = list(pd.Series(numbers).groupby(numbers).indices.values())
    first_rows = table.rows(np.array([rows[0] for rows in groups], np.int64))
    return dict(zip(zip(*(first_rows.strings(header, optional=True) for header in headers)), groups))


def _starts_with(name: str, cell: str) -> bool:
    return same_name(name, cell) or name.startswith(cell + _JOINT)


def _is_made_of(name: str, cells: Sequence[str]) -> bool:
    """Return whether a name is some of these cells, joined in their order."""
    rest = name + _JOINT
    for cell in cells:
        rest = rest.removeprefix(cell + _JOINT)
    return not rest or same_name(name, cells[0])
