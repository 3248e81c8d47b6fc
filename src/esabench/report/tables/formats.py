"""Tables as plain text: in the terminal, as CSV and as Markdown."""

import re
from collections.abc import Sequence

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from esabench.data.formats.spreadsheet import to_csv
from esabench.report.tables.table import COUNT, SPREAD_NOTE, Cell, Column, Table


def _literal(cell: str) -> Text:
    """Return a cell as literal text, so that users' names are never markup or escape sequences."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", cell))


def show(table: Table | None, most_rows: int | None = None) -> None:
    """Print a table with its title and its notes. None stands for a table that does not apply.

    `most_rows` limits the rows above the dividing line, for a table that the report has in full.
    """
    if table is None:
        return
    # A table keeps its full width: in a narrow terminal it wraps, and loses no digit.
    console = Console(width=10_000, highlight=False)
    drawn = RichTable(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    above, below = table.rows[: table.apart], [] if table.apart is None else table.rows[table.apart :]
    shown, notes = above[:most_rows], table.notes
    if len(shown) < len(above):
        notes = [f"These are the first {len(shown)} of {len(above):,} entries; the report has them all.", *notes]
    with_spreads, texts = _with_spreads(table), []
    for position, column in enumerate(table.columns):
        cells = [row[position] for row in shown + below]
        is_right = column.format.is_numeric and column not in with_spreads
        drawn.add_column(_literal(_heading(column)), justify="right" if is_right else "left")
        texts.append(_aligned(cells) if column in with_spreads else [cell.text for cell in cells])
    for position, row in enumerate(zip(*texts), 1):
        drawn.add_row(*map(_literal, row), end_section=position == len(shown) and bool(below))
    console.print()
    console.print(_literal(table.title), style="bold")
    console.print(drawn)
    for remark in notes + [SPREAD_NOTE] * bool(with_spreads):
        console.print(_literal(remark), soft_wrap=True)


def _heading(column: Column) -> str:
    """Return a column's name, with its first word, or each word of its group, on a line of its own."""
    return column.name.replace(" ", "\n", column.group.count(" ") + 1)


def _with_spreads(table: Table) -> list[Column]:
    """Return the columns whose spread over seeds the terminal has room for: the scores, or else the counts."""
    varied = [column for column in table.columns if any(each is not None for each in column.spreads)]
    return [column for column in varied if column.format != COUNT] or varied


def _aligned(cells: Sequence[Cell]) -> list[str]:
    """Return the texts with their spreads, padded so that the means stand in line."""
    width = max(len(cell.text) for cell in cells)
    return [" " * (width - len(cell.text)) + cell.with_spread for cell in cells]


def as_csv(tables: dict[str, Table]) -> str:
    """Return the tables' unrounded numbers, one table below the other. Their keys fill the column `setting`."""
    stacked = pd.concat({title: table.frame for title, table in tables.items()}, names=["setting"])
    return to_csv(stacked.reset_index("setting"))


def as_markdown(tables: dict[str, Table]) -> str:
    """Return the tables as they print, each under the title of its setting."""

    def text(cell: str) -> str:
        """Return the cell on one line, with Markdown's marks escaped. An underscore inside a word is no mark."""
        return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(cell.split()))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = []
    for title, table in tables.items():
        alignment = ["--:" if column.format.is_numeric else "---" for column in table.columns]
        lines += [f"## {text(caption(title, table))}", ""]
        lines += [line([text(column.name) for column in table.columns]), line(alignment)]
        lines += [line([text(cell.with_spread) for cell in row]) for row in table.rows]
        lines += ["", *(f"Note: {text(note)}\n" for note in table.notes)]
    return "\n".join(lines)


def caption(title: str, table: Table) -> str:
    return title if table.title == title else f"{table.title}: {title}"
