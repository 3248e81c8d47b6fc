"""Sheets as CSV and Markdown."""

import csv
import io
import re
from collections.abc import Sequence

import pandas as pd

from esabench.data.formats.spreadsheet import as_text, to_csv
from esabench.report.tables.sheet import COLUMN, UNDEFINED, Sheet, Value, Valued, is_numeric

Titled = Sequence[tuple[str, Sheet]]
"""Sheets, each with the title of its setting."""

Column = tuple[str, list[Value]]
"""A name, and a value for each row."""


def as_plain_csv(title: str, sheet: Sheet) -> str:
    """Return one setting's table with unrounded numbers, one to a cell and one unit to a column."""
    columns: list[Column] = [("setting", [title] * len(sheet.rows))]
    for position, name in enumerate(sheet.header):
        cells = [row[position] for row in sheet.rows]
        columns += _values(name, cells) or [(name, [None if cell == UNDEFINED else cell for cell in cells])]
        spreads: list[Value] = [cell.spread if isinstance(cell, Valued) else None for cell in cells]
        if any(spread is not None for spread in spreads):
            columns.append((f"{name} std", spreads))
    text = io.StringIO()
    lines = [_distinct([name for name, _ in columns]), *zip(*(values for _, values in columns))]
    csv.writer(text, lineterminator="\n").writerows(map(as_text, line) for line in lines)
    return text.getvalue()


def _values(name: str, cells: Sequence[str]) -> list[Column]:
    """Return a column for each value that these cells show; none if they are only text."""
    shown = [cell.values if isinstance(cell, Valued) else {} for cell in cells]
    keys = dict.fromkeys(key for values in shown for key in values)
    return [(key.replace(COLUMN, name), [values.get(key) for values in shown]) for key in keys]


def as_csv(sheets: Titled) -> str:
    """Return several settings' tables as one, with the cells as they print, which programs rely on since 0.1.

    Numbers stand bare, and an undefined one is empty. The values in a cell like "3/5" follow in columns of their own.
    """
    printed, added = [], []
    for title, shown in sheets:
        sheet = shown.as_released or shown
        columns: list[Column] = [("setting", [title] * len(sheet.rows))]
        further: list[Column] = []
        for position, name in enumerate(sheet.header):
            cells = [row[position] for row in sheet.rows]
            columns.append((name, list(map(_bare if is_numeric(sheet, position) else str, cells))))
            further += [column for column in _values(name, cells) if column[0] != name]
        names = _distinct([name for name, _ in columns + further])
        frame = pd.DataFrame({name: values for name, (_, values) in zip(names, columns + further)})
        printed.append(frame.iloc[:, : len(columns)])
        added.append(frame.iloc[:, len(columns) :])
    return to_csv(pd.concat([pd.concat(frames, ignore_index=True) for frames in (printed, added)], axis=1))


def _bare(cell: str) -> str:
    """Return a number without its separators and its star, "" for an undefined one, and any other cell as it is."""
    text = cell.strip().removesuffix("*")
    if text == UNDEFINED:
        return ""
    if re.fullmatch(r"[\d,.<]+", text):
        return text.replace(",", "")
    return str(cell)


def _distinct(names: list[str]) -> list[str]:
    """Return the names with its position added to each repeat: a detector may be named like another column."""
    return [f"{name} ({position})" if name in names[:position] else name for position, name in enumerate(names)]


def as_markdown(sheets: Titled) -> str:
    def text(cell: str) -> str:
        """Return the cell on one line, with Markdown's marks escaped. An underscore inside a word is no mark."""
        return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(cell.split()))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = []
    for title, sheet in sheets:
        alignment = ["--:" if is_numeric(sheet, i) else "---" for i in range(len(sheet.header))]
        lines.append(f"## {text(caption(title, sheet))}")
        lines.append("")
        lines.append(line([text(name) for name in sheet.header]))
        lines.append(line(alignment))
        for row in sheet.rows:
            lines.append(line([text(cell) for cell in row]))
        lines.append("")
        for note in sheet.notes:
            lines.append(f"Note: {text(note)}\n")
    return "\n".join(lines)


def caption(title: str, sheet: Sheet) -> str:
    return title if sheet.title == title else f"{sheet.title}: {title}"
