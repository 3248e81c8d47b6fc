"""A table as text, which the terminal, the page and the exported files all draw alike."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import stdev

UNDEFINED = "-"
COLUMN = "{}"
"""In the name of a cell's value, this stands for the name of the cell's column."""

_NUMERIC = re.compile(r"[-+<=\d.,/ %\[\]*†‡]*")

Value = float | str | None
Position = tuple[int, int]
"""A row and a column."""


class Valued(str):
    """A cell's text, which also knows the unrounded values that it shows, as "3/5" shows 3 and 5."""

    values: Mapping[str, Value]
    """By the name of the CSV column that each gets."""
    spread: float | None
    """The standard deviation over seeds, if the cell is the mean of several."""

    def __new__(cls, text: str, values: Mapping[str, Value], spread: float | None = None) -> "Valued":
        cell = super().__new__(cls, text)
        cell.values, cell.spread = values, spread
        return cell

    def followed_by(self, mark: str) -> "Valued":
        return Valued(self + mark, self.values, self.spread)

    def over(self, seeds: Sequence[float]) -> "Valued":
        """Return the cell with the spread of the seeds' own values."""
        return Valued(self, self.values, stdev(seeds) if len(seeds) > 1 else None)


@dataclass(frozen=True)
class Sheet:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    apart: int | None = None
    """The first of the rows that are set apart from those above."""
    keys: int = 1
    """How many columns it takes to name a row. They are repeated where the table is cut into parts."""
    best: frozenset[Position] = frozenset()
    """The cells that are set in bold."""
    as_released: "Sheet | None" = None
    """What the CSV file of all settings holds instead, for programs written against esabench 0.1."""


def is_numeric(sheet: Sheet, column: int) -> bool:
    return all(_NUMERIC.fullmatch(row[column]) for row in sheet.rows)


def number(value: float | None, decimals: int = 3) -> Valued:
    """Return a metric as the paper prints it: a positive value that would round to 0 becomes a bound, as in <0.001."""
    if value is None or math.isnan(value):
        return Valued(UNDEFINED, {COLUMN: None})
    if isinstance(value, int):
        return Valued(f"{value:,}", {COLUMN: value})
    text = f"{value:.{decimals}f}"
    if value > 0 and float(text) == 0:
        text = f"<{10**-decimals:.{decimals}f}"
    return Valued(text, {COLUMN: value})


def count(value: float | None) -> Valued:
    """Return a count, or its mean over seeds, as text."""
    if value is None:
        return number(None)
    return Valued(f"{value:,.1f}".removesuffix(".0"), {COLUMN: int(value) if value % 1 == 0 else float(value)})


def signed(value: float | None) -> Valued:
    if value is None or math.isnan(value):
        return number(None)
    return Valued(f"{value:+.3f}", {COLUMN: value})


def deviation(seeds: Sequence[float]) -> Valued:
    """Return the standard deviation over seeds, which is undefined for a single one."""
    if len(seeds) < 2:
        return number(None)
    return Valued(f"{stdev(seeds):.3f}", {COLUMN: stdev(seeds)})


def interval(low: float | None, high: float | None) -> Valued:
    text = UNDEFINED if low is None or high is None else f"[{low:z.3f}, {high:z.3f}]"
    return Valued(text, {f"{COLUMN} low": low, f"{COLUMN} high": high})


def f_note(beta: float) -> str:
    return f"F is F{beta:g}, the F-score with beta = {beta:g}."


def with_best(sheet: Sheet, highest: Collection[str] = (), lowest: Collection[str] = ()) -> Sheet:
    """Return the sheet with the best of each named column marked. Rows that are set apart do not compete."""
    best: set[Position] = set()
    for column, name in enumerate(sheet.header):
        if name in highest or name in lowest:
            rivals = [(row, column) for row in range(len(sheet.rows[: sheet.apart]))]
            best |= _winners(sheet, rivals, is_lower_better=name in lowest)
    return replace(sheet, best=frozenset(best))


def with_best_in_rows(sheet: Sheet) -> Sheet:
    """Return a sheet that has a column for each entry, with the highest of each row marked."""
    best: set[Position] = set()
    for row in range(len(sheet.rows)):
        best |= _winners(sheet, [(row, column) for column in range(sheet.keys, len(sheet.header))])
    return replace(sheet, best=frozenset(best))


def _winners(sheet: Sheet, rivals: Sequence[Position], is_lower_better: bool = False) -> set[Position]:
    """Return the best cell and all that print the same. A number that stands alone wins nothing."""
    values, texts = {}, {}
    for row, column in rivals:
        cell = sheet.rows[row][column]
        value = next(iter(cell.values.values())) if isinstance(cell, Valued) else None
        if isinstance(value, int | float):
            values[row, column] = -value if is_lower_better else value
            texts[row, column] = cell.rstrip("* ")
    if len(values) < 2:
        return set()
    winner = max(values, key=lambda position: values[position])
    return {position for position, text in texts.items() if text == texts[winner]}


def parts(sheet: Sheet, most_columns: int, most_rows: int | None = None) -> list[Sheet]:
    """Return the sheet cut into parts that each fit a page. `most_columns` does not count the keys."""
    found = []
    for columns in _evenly(range(sheet.keys, len(sheet.header)), most_columns):
        for rows in _evenly(range(len(sheet.rows)), most_rows or len(sheet.rows) + 1):
            found.append(_part(sheet, rows, [*range(sheet.keys), *columns]))
    return found


def _evenly(positions: range, most: int) -> list[range]:
    """Return the fewest stretches of at most `most` positions, all of about one length."""
    pieces = max(math.ceil(len(positions) / most), 1)
    return [positions[len(positions) * i // pieces : len(positions) * (i + 1) // pieces] for i in range(pieces)]


def _part(sheet: Sheet, rows: range, columns: list[int]) -> Sheet:
    best = {(rows.index(row), columns.index(column)) for row, column in sheet.best if row in rows and column in columns}
    return replace(
        sheet,
        header=[sheet.header[column] for column in columns],
        rows=[[sheet.rows[row][column] for column in columns] for row in rows],
        apart=None if sheet.apart is None else max(sheet.apart - rows.start, 0),
        best=frozenset(best),
    )
