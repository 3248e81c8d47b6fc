"""Where a channel's cells are, in a table with a column for each channel or with a row for each sample."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esabench.data.formats.names import plain, same_name
from esabench.data.formats.tables import Table
from esabench.data.formats.timed import TimedTable
from esabench.errors import EsabenchError

_NAME_HEADERS = ("parameter", "parametername", "param", "channel", "mnemonic", "variable", "signal", "tag", "name")
_VALUE_HEADERS = ("value", "engvalue", "engineeringvalue", "calibratedvalue", "val")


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


class Sheet:
    """One file of many channels. `listed` are the names that the mission's tables know."""

    def __init__(self, timed: TimedTable, listed: Collection[str] = ()) -> None:
        self.timed, self._listed = timed, listed
        headers = {plain(header): header for header in timed.value_headers if header not in listed}
        names = [headers[header] for header in _NAME_HEADERS if header in headers]
        values = [headers[header] for header in _VALUE_HEADERS if header in headers]
        self._long = _LongForm(names[0], values[0]) if names and values else None

    @property
    def is_long(self) -> bool:
        """Whether it has a row for each sample."""
        return self._long is not None

    @cached_property
    def _rows_by_name(self) -> dict[str, np.ndarray]:
        if self._long is None:
            return {}
        names = self.timed.table.text(self._long.name_header)
        return dict(names.groupby(names, sort=False).indices)

    @property
    def names(self) -> list[str]:
        """What it has cells of, in the file's order."""
        return list(self._rows_by_name) if self._long else self.timed.value_headers

    def cells_of(self, name: str) -> Cells | None:
        """Return a channel's or telecommand's cells, or None if the file has none."""
        table = self.timed.table
        header = self._spelling(name, table.headers)
        if header is not None:
            return Cells(table, self.timed.times, header)
        parameter = self._spelling(name, self._rows_by_name)
        if self._long is None or parameter is None:
            return None
        rows = self._rows_by_name[parameter]
        return Cells(table.rows(rows), self.timed.times[rows], self._long.value_header)

    def _spelling(self, name: str, found: Collection[str]) -> str | None:
        """Return how the file spells a name, or None. What is exactly another channel's name is never this one's."""
        if name in found:
            return name
        same = [other for other in found if same_name(other, name) and other not in self._listed]
        if len(same) > 1:
            raise EsabenchError(f"{self.timed.table.name} has {len(same)} columns named '{name}'; keep one.")
        return same[0] if same else None
