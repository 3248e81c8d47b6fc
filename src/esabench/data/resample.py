"""Zero-order-hold resampling of raw samples onto a regular grid."""

from dataclasses import dataclass, field
from typing import TypeVar, overload

import numpy as np
import pandas as pd
from numba import njit

from esabench.data.formats.times import iso
from esabench.data.mission.samples import Samples
from esabench.errors import require

MAX_ROWS = 250_000_000  # Mission1 has 14.7 million.
Instants = TypeVar("Instants", int, np.ndarray)


@dataclass(frozen=True)
class Grid:
    """The instants start + i x period, for 0 <= i < rows."""

    start: int
    period: int
    rows: int
    first_row: int = field(default=0, repr=False)
    """In a monitor, how many rows of the series came before these."""
    goes_on: bool = field(default=False, repr=False)
    """In a monitor, whether more rows are still to come."""

    @classmethod
    def covering(cls, first: int, last: int, period: int) -> "Grid":
        """Return the grid on multiples of `period` from `first` rounded down to `last` rounded up."""
        start = first // period * period
        rows = -((start - last) // period) + 1
        require(rows > 0, f"The mission would end ({iso(last)}) before it starts ({iso(first)}); check its dates.")
        require(
            rows <= MAX_ROWS,
            f"A period of {period / 1e9:g} s from {iso(first)} to {iso(last)} makes {rows:,} rows, "
            f"over the limit of {MAX_ROWS:,}; check mission.period.",
        )
        return cls(start, period, rows)

    @property
    def end(self) -> int:
        """The last point."""
        return self.start + (self.rows - 1) * self.period

    @overload
    def times(self, rows: int) -> int: ...
    @overload
    def times(self, rows: np.ndarray | None = None) -> np.ndarray: ...
    def times(self, rows: int | np.ndarray | None = None) -> int | np.ndarray:
        """Return the instants of `rows`, or of all rows."""
        return self.start + (np.arange(self.rows) if rows is None else rows) * self.period

    def row_from(self, instants: Instants) -> Instants:
        """Return the first row at or after each instant; it may lie off the grid."""
        return -((self.start - instants) // self.period)

    def row_until(self, instants: Instants) -> Instants:
        """Return the last row at or before each instant; it may lie off the grid."""
        return (instants - self.start) // self.period

    def part(self, rows: slice) -> "Grid":
        """Return the grid of some consecutive rows."""
        return Grid(self.start + rows.start * self.period, self.period, rows.stop - rows.start)


def samples_over(samples: Samples, grid: Grid) -> Samples:
    """Return a view of the samples in a grid's span, starting with the sample that its first row holds."""
    first, stop = np.searchsorted(samples.times, [grid.start, grid.end], "right")
    inside = slice(max(first - 1, 0), stop)
    codes = None if samples.codes is None else samples.codes[inside]
    return Samples(samples.times[inside], samples.values[inside], codes)


def samples_in(times: np.ndarray, labels: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each label row, the positions first <= i < stop of the samples inside it."""
    if not len(labels):  # As on most channels of a small mission, where pandas would take most of the time.
        return np.empty(0, np.intp), np.empty(0, np.intp)
    return np.searchsorted(times, labels["start"], "left"), np.searchsorted(times, labels["end"], "right")


def label_codes(times: np.ndarray, labels: pd.DataFrame) -> np.ndarray:
    """Return each sample's code. Where rows overlap, the later one in the file wins."""
    codes = np.zeros(len(times), np.uint8)
    for first, stop, code in zip(*samples_in(times, labels), labels["code"]):
        codes[first:stop] = code
    return codes


def resample(samples: Samples, codes: np.ndarray, grid: Grid, causal: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the values (float32) and the codes on the grid.

    Unless `causal`, an event that begins and ends between two grid points is put back on the second.
    That reads the test labels, as the paper does.
    """
    values, held = np.empty(grid.rows, np.float32), np.empty(grid.rows, np.uint8)
    _hold(samples.times, samples.values, codes, grid.start, grid.period, values, held)
    if not causal:
        _restore_lost_events(samples, codes, grid, values, held)
    return values, held


def _restore_lost_events(samples: Samples, codes: np.ndarray, grid: Grid, values: np.ndarray, held: np.ndarray) -> None:
    """Where a row holds a nominal sample, give it the last event sample since the row before, if there is one."""
    marked = np.flatnonzero(codes)
    marked = marked[codes[marked] <= 2]  # Anomalies and rare events.
    rows = grid.row_until(samples.times[marked]) + 1
    last_marked = (np.diff(rows, append=grid.rows) != 0) & (rows > 0) & (rows < grid.rows)
    marked, rows = marked[last_marked], rows[last_marked]
    lost = codes[np.searchsorted(samples.times, grid.times(rows)) - 1] == 0
    values[rows[lost]] = samples.values[marked[lost]]
    held[rows[lost]] = codes[marked[lost]]


def impulses(executions: np.ndarray, grid: Grid) -> np.ndarray:
    """Return 1 at each grid point g with an execution in (g - period, g], and 0 elsewhere."""
    rows = grid.row_from(executions)
    values = np.zeros(grid.rows, np.float32)
    values[rows[(rows >= 0) & (rows < grid.rows)]] = 1
    return values


@njit(cache=True, nogil=True)
def _hold(
    times: np.ndarray,
    values: np.ndarray,
    codes: np.ndarray,
    start: int,
    period: int,
    held_values: np.ndarray,
    held_codes: np.ndarray,
) -> None:
    """Fill each row with the last sample at or before it. Rows before the first sample take that one."""
    sample, last = 0, len(times) - 1
    for row in range(len(held_values)):
        while sample < last and times[sample + 1] <= start + row * period:
            sample += 1
        held_values[row] = values[sample]
        held_codes[row] = codes[sample]
