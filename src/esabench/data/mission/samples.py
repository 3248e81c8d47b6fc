"""Reading the raw samples of a mission's channels and telecommands, in any of its layouts."""

import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from esabench.data.formats.tables import Table, parse_table, plain
from esabench.data.mission.archive import Source, unzip_only_member
from esabench.data.mission.pickles import BlockedGlobal, load_pickle
from esabench.data.mission.releases import is_published
from esabench.errors import EsabenchError, first_line

_SUFFIXES = (".zip", ".parquet", ".csv")
_WIDE = ("telemetry.parquet", "telemetry.csv")
_LARGEST = np.finfo(np.float32).max  # On the grid, anything beyond it would be infinite.
_STARTS_AS_NUMBER = "^[-+\u2212(<>~$€£.,' ]*[0-9]"
TIME_HEADERS = ("timestamp", "datetime", "time")


@dataclass(frozen=True, eq=False)
class Samples:
    """One channel as it was recorded: finite values at strictly ascending times."""

    times: np.ndarray
    """int64 nanoseconds."""
    values: np.ndarray
    codes: np.ndarray | None = None
    """Label codes, where they may be known."""
    notes: tuple[str, ...] = ()
    """What was left out on reading."""


@dataclass(frozen=True, eq=False)
class _TimedTable:
    table: Table
    times: np.ndarray
    value_headers: list[str]


class SampleReader:
    """Reads raw samples. It knows nothing of labels, so detectors may be given it."""

    def __init__(self, source: Source, categorical: frozenset[str], trust_pickles: bool) -> None:
        self._source, self._categorical, self._trusted = source, categorical, trust_pickles
        self._wide_member = _wide_member(source)
        self._wide: _TimedTable | None = None
        self._lock = threading.Lock()

    def members(self) -> list[str]:
        """Return the files that may hold samples."""
        members = [
            member
            for member in self._source.sizes
            if member.startswith(("channels/", "telecommands/")) and member.endswith(_SUFFIXES)
        ]
        if self._wide_member:
            members.append(self._wide_member)
        return sorted(members)

    def channel(self, name: str) -> Samples:
        table, times, column = self._find("channels", name)
        values, absent = self._values(table, column, name in self._categorical)
        notes = []
        # In a wide table an empty cell is how a channel says that it has no sample.
        is_wide = self._wide is not None and table is self._wide.table
        unusable = np.abs(values) > _LARGEST if is_wide else absent
        count = np.count_nonzero(unusable)
        if count:
            notes.append(f"{name}: {count:,} samples are NaN or infinite; the value before each is held.")
        if absent.any():
            times, values = times[~absent], values[~absent]
        if not (times[1:] > times[:-1]).all():
            order = np.argsort(times, kind="stable")
            times, values = times[order], values[order]
            last = np.append(times[1:] > times[:-1], True)
            count = np.count_nonzero(~last[:-1] & (values[1:] != values[:-1]))
            if count:
                notes.append(f"{name}: {count:,} timestamps repeat with another value; the later row counts.")
            times, values = times[last], values[last]
        if values.dtype.kind == "i":  # States are numbered in order of first appearance in time.
            values = pd.factorize(values)[0].astype(np.float32)
        return Samples(times, values, notes=tuple(notes))

    def executions(self, name: str) -> np.ndarray:
        """Return the times at which a telecommand was executed."""
        table, times, column = self._find("telecommands", name)
        if column is None:
            return times
        return times[np.nan_to_num(table.numbers(column)) != 0]

    @staticmethod
    def _values(table: Table, column: str | None, categorical: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return floats, or an integer for each state of a channel of text; and a mask of the rows with no sample."""
        if column is None:
            raise EsabenchError(f"{table.name} has times but no values; add a column of values.")
        # Strings in a pickle are states even if they look like numbers.
        if table.name.endswith(".zip") and infer_dtype(table.cells(column)) in ("string", "categorical"):
            return _states(table, column)
        values, is_text = table.numbers_or_text(column)
        if not is_text.any():
            return values, ~((values <= _LARGEST) & (values >= -_LARGEST))
        if not categorical:
            fix = "or set Categorical to YES in channels.csv."
            # Numbering such cells as states would silently replace the measurements.
            is_near_number = is_text & table.text(column, optional=True).str.contains(_STARTS_AS_NUMBER)
            table.refuse(
                is_near_number, column, f"is not a plain number; save it without units or thousands separators, {fix}"
            )
            if not np.isnan(values).all():
                table.refuse(is_text, column, f"is text in a numeric channel; correct it, {fix}")
        return _states(table, column)

    def _find(self, folder: str, name: str) -> tuple[Table, np.ndarray, str | None]:
        """Return the table that holds `name`, its times, and the column of values (None if it has only times)."""
        for member in (f"{folder}/{name}{suffix}" for suffix in _SUFFIXES):
            if member in self._source.sizes:
                own = self._read(member)
                if len(own.value_headers) > 1 or name in own.table:
                    return own.table, own.times, name
                if own.value_headers:
                    return own.table, own.times, own.value_headers[0]
                return own.table, own.times, None
        if self._wide_member is None:
            raise EsabenchError(
                f"{self._source.path} has no samples for '{name}'; add {folder}/{name}.csv, .parquet or .zip, "
                "or a column in telemetry.csv or telemetry.parquet."
            )
        with self._lock:
            if self._wide is None:
                self._wide = self._read(self._wide_member)
        return self._wide.table, self._wide.times, name

    def _read(self, member: str) -> _TimedTable:
        name = self._source.describe(member)
        if member.endswith(".zip"):
            table = self._unpickle(unzip_only_member(self._source.read(member), name), name)
        else:
            table = parse_table(self._source.read(member), name, TIME_HEADERS)
        time = next((header for header in TIME_HEADERS if header in table), TIME_HEADERS[0])
        value_headers = [header for header in table.headers if plain(header) not in (time, "")]
        return _TimedTable(table, table.times(time), value_headers)

    def _unpickle(self, content: bytes, name: str) -> Table:
        try:
            frame = load_pickle(content, name, self._trusted)
        except BlockedGlobal:
            # Hashing gigabytes takes seconds, so it waits until the allow-list is in the way.
            if not is_published(self._source.path):
                raise
            self._trusted = True
            frame = load_pickle(content, name, trusted=True)
        if not isinstance(frame, pd.DataFrame | pd.Series):
            raise EsabenchError(f"{name} holds a {type(frame).__name__}; it must hold a DataFrame indexed by time.")
        try:
            frame = pd.DataFrame(frame)
            times = frame.index if isinstance(frame.index, pd.DatetimeIndex) else pd.to_datetime(frame.index, utc=True)
            columns = {
                "timestamp": times.array,
                **{str(header): cells.array for header, cells in frame.items()},
            }
            return Table(pd.DataFrame(columns, pd.RangeIndex(1, len(frame) + 1), copy=False), name)
        except MemoryError:
            raise
        except Exception as error:  # A damaged pickle can load as an object that fails at any use.
            raise EsabenchError(f"{name} is not a table indexed by time ({first_line(error)}).") from error


def _wide_member(source: Source) -> str | None:
    """Return the file that has a column for each channel, or None if there is none."""
    for name in _WIDE:
        for member in source.sizes:
            if member.lower() == name:
                return member
    return None


def _states(table: Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Return an integer for each cell's text, and a mask of the empty cells."""
    text = table.text(column, optional=True)
    return pd.factorize(text)[0], (text == "").to_numpy()
