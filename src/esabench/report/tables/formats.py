"""Tables as CSV and Markdown."""

import re
from collections.abc import Sequence

import pandas as pd

from esabench.data.formats.spreadsheet import to_csv
from esabench.report.tables.table import Table

TablesBySetting = dict[str, Table]
"""One kind of table, by the title of each ranking or leaderboard that has it."""


def as_csv(tables: TablesBySetting) -> str:
    """Return the tables' unrounded numbers, one table below the other."""
    stacked = pd.concat({title: table.frame for title, table in tables.items()}, names=["setting"])
    return to_csv(stacked.reset_index("setting"))


def as_markdown(tables: TablesBySetting) -> str:
    def text(cell: str) -> str:
        """Return the cell on one line, with Markdown's marks escaped. An underscore inside a word is no mark."""
        return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(cell.split()))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = []
    for title, table in tables.items():
        alignment = ["--:" if column.format.is_numeric else "---" for column in table.columns]
        lines.append(f"## {text(caption(title, table))}")
        lines.append("")
        lines.append(line([text(column.name) for column in table.columns]))
        lines.append(line(alignment))
        for row in table.rows:
            lines.append(line([text(cell.text) for cell in row]))
        lines.append("")
        for note in table.notes:
            lines.append(f"Note: {text(note)}\n")
    return "\n".join(lines)


def caption(title: str, table: Table) -> str:
    return title if table.title == title else f"{table.title}: {title}"
