"""Where a channel's cells are, in a table with a column for each channel or with a row for each sample."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from esabench.data.formats.names import plain, same_name
from esabench.data.formats.tables import Table
from esabench.data.formats.timed import TimedTable
from esabench.data.mission.tags import (
    influx_tags,
    is_constant_within,
    is_tag,
    series_numbers,
    tags_in_turn,
    tags_of_repeats,
)
from esabench.errors import EsabenchError, require

_NAME_HEADERS = ("parameter", "parametername", "param", "channel", "mnemonic", "variable", "signal", "tag", "name")
_VALUE_HEADERS = ("value", "engvalue", "engineeringvalue", "calibratedvalue", "val")
_SERIES_HEADERS = ("field", "metric", "metricname", "measurement", "sensor", "sensorid", "sensorname", "series", "key")
"""Beside a column of values, these name the series even if no time repeats."""
_INFLUX_NAME, _INFLUX_VALUE = "_field", "_value"
_JOINT = "."


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows of one file that belong to one channel."""

    table: Table
    times: np.ndarray
    column: str | None
    """None if the file has only times."""


@dataclass(frozen=True)
class _LongForm:
    name_header: str
    value_header: str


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
        self._value_header = values[0] if values else None
        self._is_influx = _INFLUX_NAME in timed.value_headers and _INFLUX_VALUE in values
        if self._is_influx:
            names, values = [_INFLUX_NAME], [_INFLUX_VALUE]
        self._long = _LongForm(names[0], values[0]) if names and values else None

    @property
    def is_long(self) -> bool:
        """Whether it has a row for each sample."""
        return self._long is not None

    @property
    def naming_headers(self) -> list[str]:
        """The columns that name channels, apart from a usual column of parameters."""
        return [_INFLUX_NAME, *self._tags] if self._is_influx else self._tags

    @cached_property
    def _tags(self) -> list[str]:
        timed = self.timed
        if self._is_influx:
            tags = influx_tags(timed)
            return tags + tags_of_repeats(timed, [_INFLUX_NAME, *tags], _INFLUX_VALUE)
        if self._long:
            return tags_of_repeats(timed, [self._long.name_header], self._long.value_header)
        usual = [header for header in timed.value_headers if self._value_header and plain(header) in _SERIES_HEADERS]
        tags = [header for header in usual if is_tag(timed.table, header) and timed.table.cells(header).nunique() > 1]
        return tags + tags_of_repeats(timed, tags) or tags_in_turn(timed)

    @cached_property
    def _channel_rows(self) -> dict[str, _ChannelRows]:
        """The rows of each channel that has only some of the file's rows, by its name."""
        table = self.timed.table
        if self._long:
            table.text(self._long.name_header)  # It refuses a row without a name.
            series = _rows_by_cells(table, [self._long.name_header, *self._tags])
            found = [(cells, _ChannelRows(self._long.value_header, rows)) for cells, rows in series.items()]
        elif self._tags:
            series = _rows_by_cells(table, self._tags)
            found = [
                (cells if header == self._value_header else (header, *cells), _ChannelRows(header, rows))
                for header in self.timed.value_headers
                if not self._describes_series(header)
                for cells, rows in series.items()
            ]
        else:
            return {}
        places = {_JOINT.join(filter(None, parts)) or place.column: place for parts, place in found}
        require(len(places) == len(found), f"{table.name}: two series get one name from their tags; rename one.")
        return places

    def _describes_series(self, header: str) -> bool:
        """Return whether a column is a tag, or text that never changes within a series, such as its unit."""
        table = self.timed.table
        return header in self._tags or (is_tag(table, header) and is_constant_within(table, header, self._tags))

    @property
    def names(self) -> list[str]:
        """The names of the channels and telecommands in the file, in its order."""
        return list(self._channel_rows) if self._long or self._tags else self.timed.value_headers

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
        if self._long:
            column, first = self._long.value_header, [self._long.name_header]
        else:
            columns = [header for header in self.timed.value_headers if name.startswith(header + _JOINT)]
            column, first = (columns[0] if columns else self._value_header or ""), []
            name = name.removeprefix(column + _JOINT)
        if not column:
            return None
        found = [
            rows
            for cells, rows in self._rows_by_all_tags.items()
            if _is_made_of(name, cells) and (not first or _starts_with(name, cells[0]))
        ]
        return _ChannelRows(column, np.sort(np.concatenate(found))) if found else None

    @cached_property
    def _rows_by_all_tags(self) -> dict[tuple[str, ...], np.ndarray]:
        table = self.timed.table
        first = [self._long.name_header] if self._long else []
        others = [header for header in self.timed.value_headers if header not in first and is_tag(table, header)]
        return _rows_by_cells(table, first + others) if first or others else {}

    def _spelling(self, name: str, found: Collection[str]) -> str | None:
        """Return how the file spells a name, or None. A spelling that is exactly another channel's name is not used."""
        if name in found:
            return name
        same = [other for other in found if same_name(other, name) and other not in self._listed]
        if len(same) > 1:
            raise EsabenchError(f"{self.timed.table.name} has {len(same)} columns named '{name}'; keep one.")
        return same[0] if same else None


def _rows_by_cells(table: Table, headers: Sequence[str]) -> dict[tuple[str, ...], np.ndarray]:
    """Return the positions of the rows that agree in some columns, by their cells there, in the file's order."""
    numbers = series_numbers(table, headers)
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
