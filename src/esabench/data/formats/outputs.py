"""Reading other tools' output: intervals, a value for each row, anomaly_scores.ts or a Kaggle submission."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from esabench.data.alarms import Alarms, names_channels
from esabench.data.formats import kaggle
from esabench.data.formats.official import read_scores
from esabench.data.formats.reading import AS_IT_COMES
from esabench.data.formats.tables import RawTable, read_table
from esabench.data.formats.timed import TIME_HEADERS, header_rule, time_headers, with_times
from esabench.data.formats.times import iso
from esabench.data.output_columns import INTERVAL_HEADERS, alarm_rows, value_headers
from esabench.data.resample import Grid
from esabench.errors import EsabenchError, require

Source: TypeAlias = pd.DataFrame | pd.Series | Path | str


@dataclass(frozen=True)
class Expected:
    """The channels and the span that an output must fit. Without a `period`, the table's own times give it."""

    channels: Sequence[str]
    targets: Sequence[str]
    start: int
    end: int
    period: int | None


@dataclass(frozen=True, eq=False)
class ImportedOutput:
    name: str
    alarms: Alarms
    scores: dict[str | None, np.ndarray]
    """By channel, where a threshold made the alarms."""


def read_output(source: Source, expected: Expected, threshold: float | None = None) -> ImportedOutput:
    """Return the alarms in an output of any known layout, and its scores if `threshold` made the alarms."""
    if isinstance(source, pd.Series):
        require(isinstance(source.index, pd.DatetimeIndex), "A Series of flags or scores needs the times as its index.")
        source = source.to_frame(source.name if source.name in expected.channels else "prediction")
    path = None if isinstance(source, pd.DataFrame) else Path(source).expanduser()
    if path and path.suffix == ".ts":
        grid, columns = _read_official(path, expected)
        return _from_values(str(path), grid, columns, threshold)
    table = read_table(source, header_rule(AS_IT_COMES, "channel", *INTERVAL_HEADERS, "id"), "The alarms table")
    if any(header in table for header in INTERVAL_HEADERS) or "channel" in table:
        table = alarm_rows(table, threshold)
        may_name_channels = path is None or names_channels(path)
        return ImportedOutput(table.name, Alarms.from_table(table, expected.channels, may_name_channels), {})
    grid, columns = _by_row(table, expected, threshold is not None)
    return _from_values(table.name, grid, columns, threshold)


def _read_official(path: Path, expected: Expected) -> tuple[Grid, dict[str | None, np.ndarray]]:
    """Return the grid of an anomaly_scores.ts, and its values by channel."""
    require(path.is_file(), f"{path} is not a file; check the path.")
    if not expected.period:
        raise EsabenchError(f"{path} has no times; give the grid's, as in period=30s.")
    grid = Grid.covering(expected.start, expected.end, expected.period)
    values = read_scores(path, grid.rows, len(expected.targets), str(path))
    if values.ndim == 1:
        return grid, {None: values}
    return grid, dict(zip(expected.targets, values.T))


def _from_values(
    name: str, grid: Grid, columns: dict[str | None, np.ndarray], threshold: float | None
) -> ImportedOutput:
    """Return the alarms made from a value for each row. Without a threshold, the values must be 0, 1 or empty."""
    if threshold is None:
        for values in columns.values():
            is_score = (values != 0) & (values != 1) & ~np.isnan(values)
            if is_score.any():
                row = int(is_score.argmax())
                raise EsabenchError(
                    f"{name} holds {values[row]:g} at {iso(grid.times(row))}, so these "
                    "are scores and not 0/1 flags; add threshold= to flag those above it."
                )
    level = np.float64(threshold or 0)
    by_channel = {key: Alarms.from_flags(values > level, grid, []).union for key, values in columns.items()}
    return ImportedOutput(name, Alarms(by_channel), {} if threshold is None else columns)


def _by_row(table: RawTable, expected: Expected, wants_scores: bool) -> tuple[Grid, dict[str | None, np.ndarray]]:
    """Return the grid of a table with a row for each instant, and its values by channel."""
    clocks = time_headers(table)
    has_usual_clock = any(header in table for header in TIME_HEADERS)
    if not clocks or ("id" in table and not has_usual_clock):
        clocks = ["id"]
        ids = table.numbers("id")
        table.refuse(~((ids >= 0) & (ids <= kaggle.LAST_ID) & (ids == np.rint(ids))), "id", "is not a row's number.")
        times = kaggle.START + kaggle.PERIOD * ids.astype(np.int64)
    else:
        timed = with_times(table)
        table, times = timed.table, timed.times
    headers = value_headers(table, clocks, expected.channels, wants_scores)
    is_inside = (times >= expected.start) & (times <= expected.end)
    inside = np.unique(times[is_inside])
    grid = _grid(inside, expected)
    # Training rows are not scored. Nor are later ones, which beside a missing row are a sign of shifted times.
    kept = is_inside if len(inside) >= grid.rows else times >= expected.start
    table, times = table.rows(kept), times[kept]
    distinct, first, position = np.unique(times, return_index=True, return_inverse=True)
    require(
        len(distinct) == grid.rows,
        f"{table.name} has {len(distinct):,} rows from the test start on, but {iso(grid.start)} to {iso(grid.end)} "
        f"has {grid.rows:,}, one every {grid.period / 1e9:g} s; give a row for each, or a table of start and end.",
    )
    off = ((times - grid.start) % grid.period != 0) | (times < grid.start) | (times > grid.end)
    table.refuse(off, clocks[0], f"is not a row of the test set, which runs from {iso(grid.start)} to {iso(grid.end)}.")
    columns = {}
    for channel, header in headers.items():
        values = table.numbers(header)
        same = np.isclose(values, values[first][position], 0, 0, equal_nan=True)
        table.refuse(~same, header, "differs from an earlier row of the same time; keep one.")
        columns[channel] = values[first]
    return grid, columns


def _grid(times: np.ndarray, expected: Expected) -> Grid:
    """Return the grid over the expected span. Without an expected period, the distinct, sorted `times` place it."""
    start, period = expected.start, expected.period
    if not period:
        period = int(np.diff(times).min()) if len(times) > 1 else 1
        if len(times):
            start += int(times[0] - start) % period
    return Grid(start, period, (expected.end - start) // period + 1)
