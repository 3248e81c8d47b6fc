"""Printing sheets."""

import re

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from esabench.report.tables.sheet import Sheet, is_numeric


def _text(cell: str) -> Text:
    """Return a cell as literal text, so that users' names are never markup or escape sequences."""
    return Text(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", cell))


def show(sheet: Sheet) -> None:
    # A table keeps its full width: in a narrow terminal it wraps, and loses no digit.
    console = Console(width=10_000, highlight=False)
    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    for column, name in enumerate(sheet.header):
        table.add_column(_text(name.replace(" ", "\n", 1)), justify="right" if is_numeric(sheet, column) else "left")
    for position, row in enumerate(sheet.rows, 1):
        table.add_row(*map(_text, row), end_section=position == sheet.apart)
    console.print()
    console.print(_text(sheet.title), style="bold")
    console.print(table)
    for remark in sheet.notes:
        console.print(_text(remark), soft_wrap=True)
