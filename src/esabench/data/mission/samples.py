"""Reading the raw samples of a mission's channels and telecommands, in any of its layouts."""

import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from esabench.console import warn
from esabench.data.formats.containers import refusing
from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.formats.tables import RawTable, parse_table
from esabench.data.formats.timed import TimedTable, header_rule, with_times
from esabench.data.formats.units import Quantities, quantities
from esabench.data.mission.archive import Source, unzip_only_member
from esabench.data.mission.layout import own_files, shared_files
from esabench.data.mission.pickles import BlockedGlobal, load_pickle
from esabench.data.mission.releases import is_published
from esabench.data.mission.sheets import Cells, SampleTable
from esabench.data.mission.single_file import SingleFile
from esabench.errors import EsabenchError, listing, suggestion

_LARGEST = np.finfo(np.float32).max  # On the grid, anything beyond it would be infinite.
_TEXT_KINDS = ("string", "categorical")
_STARTS_AS_NUMBER = "^[-+\u2212(<>~$€£.,' ]*[0-9]"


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
    states: tuple[str, ...] = ()
    """For a channel of text, the state that each of the values 0, 1, 2, ... stands for."""
    first_sample: int = 0
    """In a monitor, how many samples of the series came before these."""


class SampleReader:
    """Reads raw samples. It gives out no labels, so detectors may be given it.

    `listed` are the names of all channels and telecommands.
    """

    def __init__(
        self,
        source: Source,
        categorical: frozenset[str],
        trust_pickles: bool,
        reading: Reading = AS_IT_COMES,
        listed: frozenset[str] = frozenset(),
    ) -> None:
        self._source, self._categorical, self._trusted = source, categorical, trust_pickles
        self._reading, self._listed = reading, listed
        self._own, self._shared = own_files(source), shared_files(source, reading.telemetry_file)
        self._sheets: list[SampleTable] | None = None
        self._lock = threading.Lock()

    def members(self) -> list[str]:
        """Return the files that may hold samples."""
        return sorted([*self._shared, *self._own.values()])

    def has_own_file(self, channel: str) -> bool:
        return f"channels/{channel}" in self._own

    def channel(self, name: str) -> Samples:
        parts = self._find("channels", name)
        times = _joined([part.times for part in parts])
        values, absent, texts = _values(parts, name in self._categorical)
        notes = []
        # In a shared table an empty cell is how a channel says that it has no sample.
        unusable = absent if self.has_own_file(name) else np.abs(values) > _LARGEST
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
        if values.dtype.kind != "i":
            return Samples(times, values, notes=tuple(notes))
        numbers, seen = pd.factorize(values)  # States are numbered in order of first appearance in time.
        return Samples(times, numbers.astype(np.float32), notes=tuple(notes), states=tuple(texts[i] for i in seen))

    def has(self, folder: str, name: str) -> bool:
        """Return whether the files have a place for one of the `channels` or `telecommands`."""
        if f"{folder}/{name}" in self._own:
            return True
        sheets = self._shared_sheets() if self._shared else []
        return any(sheet.cells_of(name) or (folder == "telecommands" and sheet.is_long) for sheet in sheets)

    @property
    def names_channels_in_cells(self) -> bool:
        """Whether rows say whose samples they are. Then a channel that has no sample is not named at all."""
        return bool(self._shared) and any(sheet.is_long or sheet.naming_headers for sheet in self._shared_sheets())

    def executions(self, name: str) -> np.ndarray:
        """Return the times at which a telecommand was executed."""
        times = [np.empty(0, np.int64)]
        for part in self._find("telecommands", name):
            is_sent = slice(None) if part.column is None else np.nan_to_num(part.table.numbers(part.column)) != 0
            times.append(part.times[is_sent])
        return np.concatenate(times)

    def _find(self, folder: str, name: str) -> list[Cells]:
        """Return the cells of `name` in each file that has any."""
        if f"{folder}/{name}" in self._own:
            own = self._read(self._own[f"{folder}/{name}"])
            if len(own.value_headers) > 1 or name in own.table:
                return [Cells(own.table, own.times, name)]
            return [Cells(own.table, own.times, own.value_headers[0] if own.value_headers else None)]
        if not self._shared:
            raise EsabenchError(
                f"{self._source.path} has no samples for '{name}'; add {folder}/{name}.csv, .parquet or .zip, "
                "or a column in telemetry.csv or telemetry.parquet."
            )
        sheets = self._shared_sheets()
        parts = [cells for cells in (sheet.cells_of(name) for sheet in sheets) if cells]
        was_never_sent = folder == "telecommands" and sheets[0].is_long
        if not parts and not was_never_sent:
            what = "row of" if sheets[0].is_long else "column"
            found = [other for sheet in sheets for other in sheet.names]
            raise EsabenchError(f"{sheets[0].timed.table.name} has no {what} '{name}'. {suggestion(name, found)}")
        return parts

    def _shared_sheets(self) -> list[SampleTable]:
        """Return the files that hold many channels. They are read once."""
        with self._lock:
            if self._sheets is None:
                if isinstance(self._source, SingleFile):
                    self._sheets = [self._source.sheet]
                else:
                    self._sheets = [SampleTable(self._read(member), self._listed) for member in self._shared]
                twice = [name for name in self._sheets[0].names if self.has_own_file(name)]
                if twice:
                    warn(
                        f"{self._sheets[0].timed.table.name}: {listing(twice, 3)} also have files in channels/, "
                        "which are read instead."
                    )
            return self._sheets

    def _read(self, member: str) -> TimedTable:
        name = self._source.describe(member)
        if member.endswith(".zip"):
            table = self._unpickle(unzip_only_member(self._source.read(member), name), name)
            return TimedTable(table, table.times("timestamp"), ["timestamp"])
        return with_times(parse_table(self._source.read(member), name, header_rule(self._reading), self._reading))

    def _unpickle(self, content: bytes, name: str) -> RawTable:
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
        # A damaged pickle can load as an object that fails at any use.
        with refusing(f"{name} is not a table indexed by time", "write it again", Exception):
            columns = {str(header): cells.array for header, cells in pd.DataFrame(frame).items()}
            numbers = pd.RangeIndex(1, len(frame) + 1)
            rows = pd.DataFrame({"timestamp": frame.index.array, **columns}, numbers, copy=False)
            return RawTable(rows, name, reading=Reading(time_format=self._reading.time_format))


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    """Return the arrays end to end, without a copy if there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _column(part: Cells) -> str:
    if part.column is None:
        raise EsabenchError(f"{part.table.name} has times but no values; add a column of values.")
    return part.column


def _values(parts: list[Cells], categorical: bool) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return the values (floats, or numbered states for text), a mask of the empty rows, and the states' names."""
    first = parts[0]
    # Strings in a pickle are states even if they look like numbers.
    if first.table.name.endswith(".zip") and infer_dtype(first.table.cells(_column(first))) in _TEXT_KINDS:
        return _states(parts)
    if categorical:
        parsed = [Quantities(*part.table.numbers_or_text(_column(part))) for part in parts]
    else:
        parsed = [quantities(part.table, _column(part)) for part in parts]
    values = _joined([own.values for own in parsed])
    if not any(own.is_text.any() for own in parsed):
        _require_one_unit(parts, parsed)
        return values, ~((values <= _LARGEST) & (values >= -_LARGEST)), []
    if not categorical:
        has_numbers = not np.isnan(values).all()
        for part, own in zip(parts, parsed):
            _refuse_measurements(part, own.is_text, has_numbers)
    return _states(parts)


def _require_one_unit(parts: list[Cells], parsed: list[Quantities]) -> None:
    """Raise if a channel's cells differ in their units. None is scaled: `m` may be metres, minutes or a thousandth."""
    first = next((unit for own in parsed if own.units is not None for unit in own.units if unit), None)
    if first is None:
        return
    for part, own in zip(parts, parsed):
        units = np.full(len(own.values), "", object) if own.units is None else own.units
        is_bare_zero = (own.values == 0) & (units == "")
        differs = (units != first) & ~np.isnan(own.values) & ~is_bare_zero
        if differs.any():
            other = units[differs][0]
            what = f"is in {other}" if other else "has no unit"
            part.table.refuse(
                differs,
                _column(part),
                f"{what}, and other cells are in {first}; save the column in one unit (in Grafana, export it "
                "without 'Formatted data'). If these are states, set Categorical to YES in a mission's channels.csv.",
            )


def _refuse_measurements(part: Cells, is_text: np.ndarray, has_numbers: bool) -> None:
    """Raise if a text column holds measurements, which would silently be lost by numbering them as states."""
    table, column = part.table, _column(part)
    fix = "or, if these are states, set Categorical to YES in a mission's channels.csv."
    has_digits = is_text & table.text(column, optional=True).str.contains(_STARTS_AS_NUMBER)
    table.refuse(has_digits, column, f"is not a plain number; correct it, set mission.decimal=point or comma, {fix}")
    if has_numbers:
        table.refuse(is_text, column, f"is text in a numeric channel; correct it, {fix}")


def _states(parts: list[Cells]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return an integer for each cell's text, a mask of the empty cells, and the text that each integer stands for."""
    text = pd.concat([part.table.text(_column(part), optional=True) for part in parts])
    numbers, states = pd.factorize(text)
    return numbers, (text == "").to_numpy(), list(states)
