"""A table of numbers, and the formats that turn them into text when a terminal, a page or a file asks for cells."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import stdev
from typing import Any

import pandas as pd

from esabench.console import duration

UNDEFINED = "-"
SPREAD_NOTE = "± is the standard deviation over seeds."
Best = Callable[[Iterable[float]], float]
"""`max` or `min`."""


def number(value: float | None, decimals: int = 3) -> str:
    """Return a metric as the paper prints it: a positive value that would round to 0 becomes a bound, as in <0.001."""
    if value is None:
        return UNDEFINED
    text = f"{value:.{decimals}f}"
    return f"<{10**-decimals:.{decimals}f}" if value > 0 and float(text) == 0 else text


def count(value: float | None) -> str:
    """Return a count, or its mean over seeds, as text."""
    return UNDEFINED if value is None else f"{value:,.1f}".removesuffix(".0")


def delay(seconds: float) -> str:
    """Return a delay as text, with a minus sign if it is a lead."""
    return ("-" if seconds < 0 else "") + duration(abs(seconds))


def interval(low: float, high: float) -> str:
    return f"[{low:z.3f}, {high:z.3f}]"


@dataclass(frozen=True)
class Format:
    text: Callable[..., str]
    """Turns a cell's values into its text."""
    headers: tuple[str, ...] = ("{}",)
    """The CSV header of each value, in which {} stands for the column's name."""
    is_numeric: bool = True
    """Whether the column is aligned to the right."""
    decimals: int = 3
    """Those of a spread over seeds."""
    is_remark: bool = False
    """Whether the text only remarks on the row's name, so that print may give it as a footnote."""


def rounded(decimals: int) -> Format:
    return Format(lambda value: number(value, decimals), decimals=decimals)


TEXT = Format(str, is_numeric=False)
REMARKS = Format(str, is_numeric=False, is_remark=True)
SCORE = rounded(3)
COUNT = Format(count, decimals=1)
WHOLE = Format("{:.0f}".format)
SIGNED = Format("{:+.3f}".format)
DEVIATION = Format("{:.3f}".format)
INTERVAL = Format(interval, ("{} low", "{} high"))
DELAY = Format(delay, ("{} (s)",), is_numeric=False)


@dataclass
class Cell:
    text: str
    number: float | None
    spread: str
    is_best: bool = False

    @property
    def with_spread(self) -> str:
        """The text, and then the standard deviation over seeds if there is one."""
        return f"{self.text} ± {self.spread}" if self.spread else self.text


@dataclass(frozen=True, eq=False)
class Column:
    """One column, as in `Column("event F", [0.9, 0.7], SCORE, best=max)`."""

    name: str
    values: Iterable[Any]
    """One for each row, or a tuple if the format shows several, as an interval does. None and NaN are undefined."""
    format: Format = TEXT
    best: Best | None = None
    """Picks the value that is set in bold."""
    by_seed: Sequence[Sequence[float]] = ()
    """For each row, the values of which it shows the mean."""
    marks: Sequence[str] = ()
    """For each row, a text that follows the number, such as *, or that stands for a missing one, such as `failed`."""
    group: str = ""
    """The start of its name, if neighbours share it. LaTeX sets it once, above them all."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        rows = [value if isinstance(value, tuple | list) else (value,) for value in self.values]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=range(len(self.format.headers)))

    @cached_property
    def spreads(self) -> list[float | None]:
        """For each row, the standard deviation over seeds, if there are several."""
        return [spread(values) for values in self.by_seed] or [None] * len(self.frame)

    def cells(self) -> list[Cell]:
        cells, marks = [], self.marks or [""] * len(self.frame)
        for values, deviation, mark in zip(self.frame.to_numpy(object, na_value=None), self.spreads, marks):
            is_defined = any(value is not None for value in values)
            text = self.format.text(*values) + mark if is_defined else mark or UNDEFINED
            shown_spread = "" if deviation is None else f"{deviation:.{self.format.decimals}f}"
            cells.append(Cell(text, values[0] if self.format.is_numeric else None, shown_spread))
        return cells


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    apart: int | None = None
    """The first row below a dividing line. The rows from there on are never the best."""
    keys: int = 1
    """The number of leading columns that name a row. Each part of a wide table repeats them."""
    is_best_by_row: bool = False
    """For a table with a column for each entry: the highest number of each row is the best."""

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The unrounded values, one to a cell, under their CSV headers. A spread over seeds follows its mean."""
        named = []
        for column in self.columns:
            values = column.frame.convert_dtypes() if column.format in (COUNT, WHOLE) else column.frame
            named += [(header.format(column.name), values[i]) for i, header in enumerate(column.format.headers)]
            if any(deviation is not None for deviation in column.spreads):
                named.append((f"{column.name} std", pd.Series(column.spreads, dtype=float)))
        by_header: dict[str, pd.Series] = {}
        for position, (header, values) in enumerate(named, 1):  # A detector may be named like another column.
            is_taken = header in by_header or header == "setting"
            by_header[f"{header} ({position})" if is_taken else header] = values
        return pd.DataFrame(by_header)

    @cached_property
    def rows(self) -> list[list[Cell]]:
        """The cells as they print."""
        rows = [list(cells) for cells in zip(*(column.cells() for column in self.columns))]
        for position, column in enumerate(self.columns):
            if column.best:
                _mark_best([cells[position] for cells in rows[: self.apart]], column.best)
        for cells in rows if self.is_best_by_row else []:
            _mark_best(cells[self.keys :], max)
        return rows

    @property
    def whole(self) -> "Part":
        return Part(list(self.columns), self.rows, self.apart)


def remarks_in(columns: Sequence[Column], row: Sequence[Cell]) -> list[str]:
    """Return what a row says of its entry beside the figures, such as `chance` or `supervised`."""
    cells = [cell for column, cell in zip(columns, row) if column.format.is_remark]
    return [remark for cell in cells for remark in cell.text.split(", ") if remark]


def text_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str] = ()) -> Table:
    """Return a table whose cells are all text."""
    return Table(title, [Column(name, [row[i] for row in rows]) for i, name in enumerate(header)], list(notes))


def spread(values: Sequence[float]) -> float | None:
    """Return the standard deviation over seeds, which is undefined for a single seed."""
    return stdev(values) if len(values) > 1 else None


def f_note(beta: float) -> str:
    return f"F is F{beta:g}, the F-score with beta = {beta:g}."


def _mark_best(cells: Sequence[Cell], best: Best) -> None:
    """Mark the best cell, and all that print the same. A number without a rival is not marked."""
    numbers = [(cell.number, cell.text.rstrip("* "), cell) for cell in cells if cell.number is not None]
    if len(numbers) > 1:
        texts = {number: text for number, text, _ in numbers}
        winner = texts[best(texts)]
        for _, text, cell in numbers:
            cell.is_best = text == winner


@dataclass(frozen=True)
class Part:
    """Some rows and columns of a table."""

    columns: list[Column]
    rows: list[list[Cell]]
    apart: int | None

    @cached_property
    def longest_spreads(self) -> list[str]:
        """For each column, its longest spread over seeds, for which a mean without one leaves room."""
        return [max((row[i].spread for row in self.rows), key=len, default="") for i in range(len(self.columns))]


def cut(table: Table, stretches: Iterable[Sequence[int]], most_rows: int | None) -> list[Part]:
    """Return the parts that have the keys and these stretches of the other columns."""
    found = []
    for stretch in stretches:
        columns = [*range(table.keys), *stretch]
        for rows in _evenly(range(len(table.rows)), most_rows or len(table.rows) + 1):
            cells = [[table.rows[row][column] for column in columns] for row in rows]
            apart = None if table.apart is None else table.apart - rows.start
            found.append(Part([table.columns[column] for column in columns], cells, apart))
    return found


def _evenly(positions: range, most: int) -> list[range]:
    """Return the fewest stretches of at most `most` positions, all of about one length."""
    pieces = max(math.ceil(len(positions) / most), 1)
    return [positions[len(positions) * i // pieces : len(positions) * (i + 1) // pieces] for i in range(pieces)]
