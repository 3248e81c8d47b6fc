"""What a detector sees."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from esabench.data.formats.times import instant, iso, last_instant
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid, samples_over
from esabench.errors import EsabenchError, require, require_known

_ROWS_IN_A_NOTEBOOK = 5


class Telemetry:
    """Channels and telecommands on a regular grid, as `load` returns them and a model gets them.

    All arrays are read-only. `values` and `labels` are assembled on first use. On a long mission, `column` and `block`
    spare that memory: they read the cached grid in place. Test telemetry holds no labels at all.

    Parameters
    ----------
    grid
        The rows' times.
    columns, codes
        Each input's values and its label codes, by name.
    targets, telecommands
        The names of the inputs of each kind.
    validation_start
        The start of the validation rows, in nanoseconds since 1970.
    raw, executions
        Functions that read, for a name, what the methods of those names return.

    Examples
    --------
    >>> train, test = esabench.load("mission=demo")
    >>> train.column("channel_6")[~train.labelled()].mean()
    >>> test["2020-02-03":"2020-02-04"].to_frame()
    >>> samples = test.raw("channel_6")
    >>> test.to_grid(samples.times, np.abs(samples.values))
    """

    def __init__(
        self,
        grid: Grid,
        columns: Mapping[str, np.ndarray],
        targets: Sequence[str],
        telecommands: Sequence[str] = (),
        codes: Mapping[str, np.ndarray] | None = None,
        validation_start: int | None = None,
        raw: Callable[[str], Samples] | None = None,
        executions: Callable[[str], np.ndarray] | None = None,
    ) -> None:
        self.grid = grid
        self._columns = {name: _read_only(values) for name, values in columns.items()}
        self._targets, self._telecommands = tuple(targets), tuple(telecommands)
        self._codes = None if codes is None else {name: _read_only(codes[name]) for name in columns}
        self._raw, self._read_executions = raw, executions
        self._executions: dict[str, np.ndarray] = {}
        self.validation_start = None if validation_start is None else pd.Timestamp(validation_start)

    def __len__(self) -> int:
        return self.grid.rows

    def __repr__(self) -> str:
        return (
            f"Telemetry({len(self):,} rows from {pd.Timestamp(self.grid.start)}, "
            f"{len(self._columns)} columns, {len(self._targets)} targets)"
        )

    def __getitem__(self, span: slice) -> "Telemetry":
        """Return the rows from one time to another, both included: `data["2020-01-01":"2020-01-02 12:00"]`.

        As in pandas, a last date includes its whole day. Whole numbers count rows, as in a list.
        """
        require(isinstance(span, slice) and span.step is None, 'Slice telemetry by time, as in data["2020-01-01":].')
        first, stop = span.start, span.stop
        if not isinstance(first, int | np.integer | None):
            first = max(self.grid.row_from(instant(first, "The slice's start")), 0)
        if not isinstance(stop, int | np.integer | None):
            stop = max(self.grid.row_until(last_instant(stop, "The slice's end")) + 1, 0)
        rows = slice(*slice(first, stop).indices(len(self))[:2])
        require(
            rows.start < rows.stop,
            f"No row lies in that span; the telemetry runs from {iso(self.grid.start)} to {iso(self.grid.end)}.",
        )
        grid, validation_start = self.grid.part(rows), None
        if self.validation_start is not None and grid.start < self.validation_start.value < grid.end:
            validation_start = self.validation_start.value
        return Telemetry(
            grid,
            {name: values[rows] for name, values in self._columns.items()},
            self._targets,
            self._telecommands,
            None if self._codes is None else {name: codes[rows] for name, codes in self._codes.items()},
            validation_start,
            None if self._raw is None else partial(_samples_of_part, self._raw, grid),
            self._read_executions,
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of the values, with a column for each input, indexed by time in UTC."""
        return pd.DataFrame(self._columns, index=pd.DatetimeIndex(self.times, name="time"), copy=True)

    def _repr_html_(self) -> str:
        first_rows = self[:_ROWS_IN_A_NOTEBOOK].to_frame().to_html(max_cols=20)
        return f"<p>{self!r}</p>{first_rows}"

    @property
    def columns(self) -> list[str]:
        """The inputs: channels in the order of channels.csv, then telecommands."""
        return list(self._columns)

    @property
    def targets(self) -> list[str]:
        """The channels to be watched."""
        return list(self._targets)

    @property
    def telecommands(self) -> list[str]:
        """The inputs that are 1 on the rows where a command was executed."""
        return list(self._telecommands)

    @property
    def period(self) -> pd.Timedelta:
        """The time from one row to the next."""
        return pd.Timedelta(self.grid.period)

    @cached_property
    def times(self) -> np.ndarray:
        """Each row's time, as datetime64[ns] in UTC."""
        return _read_only(self.grid.times().view("datetime64[ns]"))

    @cached_property
    def values(self) -> np.ndarray:
        """The inputs in raw units, as float32, rows x columns."""
        return _read_only(self.block(self.columns).T)

    @cached_property
    def labels(self) -> np.ndarray | None:
        """uint8, rows x columns: 0 nominal, 1 anomaly, 2 rare event, 3 gap, 4 invalid. None on test data."""
        if self._codes is None:
            return None
        return _read_only(np.stack(list(self._codes.values())).T)

    def column(self, name: str) -> np.ndarray:
        """Return the column of `values` that has this `name`, without a copy."""
        require_known("column", name, self._columns)
        return self._columns[name]

    def codes(self, name: str) -> np.ndarray:
        """Return the column of `labels` that has this `name`, without a copy."""
        if self._codes is None:
            raise EsabenchError("Test telemetry has no labels; learn from them in fit(train) only.")
        return self._codes[name]

    def block(self, names: Sequence[str], rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Return a copy of the columns `names` at `rows` (a slice, positions or a mask), as columns x rows."""
        return np.stack([self._columns[name][rows] for name in names])

    def labelled(self) -> np.ndarray:
        """Return a mask of the rows that carry a label on any target."""
        codes = np.zeros(len(self), np.uint8)
        for name in self._targets:
            codes |= self.codes(name)
        return codes != 0

    def raw(self, name: str) -> Samples:
        """Return the irregular samples of the channel `name` over these rows: `times` (int64 ns), `values` and `codes`.

        States are numbered and monotonic channels differenced, as on the grid.
        """
        if name not in self._columns or name in self._telecommands:
            require_known("channel", name, [column for column in self._columns if column not in self._telecommands])
        if self._raw is None:
            return Samples(self.grid.times(), self._columns[name], None if self._codes is None else self.codes(name))
        return self._raw(name)

    def executions(self, name: str) -> np.ndarray:
        """Return the true times (int64 ns, ascending) at which the telecommand `name` ran, over these rows."""
        if name not in self._executions:
            require_known("telecommand", name, self._telecommands)
            if self._read_executions is None:
                times = self.grid.times(np.flatnonzero(self._columns[name]))
            else:
                times = np.sort(self._read_executions(name))
            is_inside = (times > self.grid.start - self.grid.period) & (times <= self.grid.end)
            self._executions[name] = _read_only(times[is_inside])
        return self._executions[name]

    def to_grid(self, times: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Return one score for each row, from the `scores` of raw samples at ascending `times` (int64 ns).

        A row takes the largest score since the row before it or, with no new sample, the latest. None looks ahead.
        """
        rows = np.maximum(self.grid.row_from(times), 0)
        known = int(np.searchsorted(rows, len(self)))
        rows, scores = rows[:known], scores[:known]
        result = np.full(len(self), np.nan, np.float32)
        if known:
            firsts = np.flatnonzero(np.diff(rows, prepend=-1))
            latest = scores[np.append(firsts[1:], known) - 1]
            result[rows[0] :] = np.repeat(latest, np.diff(rows[firsts], append=len(self)))
            result[rows[firsts]] = np.fmax.reduceat(scores, firsts)
        return result


def _samples_of_part(read_whole: Callable[[str], Samples], grid: Grid, name: str) -> Samples:
    return samples_over(read_whole(name), grid)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
