"""Printing tables."""

import re

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from esabench.report.tables.table import Table


def _text(cell: str) -> Text:
    """Return a cell as literal text, so that users' names are never markup or escape sequences."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", cell))


def show(table: Table) -> None:
    # A table keeps its full width: in a narrow terminal it wraps, and loses no digit.
    console = Console(width=10_000, highlight=False)
    drawn = RichTable(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    for column in table.columns:
        header = _text(column.name.replace(" ", "\n", 1))
        drawn.add_column(header, justify="right" if column.format.is_numeric else "left")
    for position, row in enumerate(table.rows, 1):
        drawn.add_row(*(_text(cell.text) for cell in row), end_section=position == table.apart)
    console.print()
    console.print(_text(table.title), style="bold")
    console.print(drawn)
    for remark in table.notes:
        console.print(_text(remark), soft_wrap=True)
