"""A table as LaTeX tables that need only booktabs and graphicx."""

import re

from esabench.report.tables.formats import caption
from esabench.report.tables.latex_text import UNKNOWN_CHARACTER, escaped
from esabench.report.tables.numbers import (
    UNDEFINED,
)
from esabench.report.tables.table import Cell, Part, Table, parts

_MOST_COLUMNS, _MOST_ROWS = 12, 30
_CHARACTERS_IN_A_COLUMN, _CHARACTERS_ON_A_PAGE = 55, 200
_MOST_WAITING = 10


def as_latex(title: str, table: Table, label: str) -> str:
    """Return one table, or several if it would not fit a page. The second has the label `LABEL:2`, and so on."""
    tables = []
    pieces = parts(table, _MOST_COLUMNS, _MOST_ROWS)
    if max(map(_characters_across, pieces)) > _CHARACTERS_ON_A_PAGE:
        pieces = parts(table, _MOST_COLUMNS // 2, _MOST_ROWS)
    for number, piece in enumerate(pieces, 1):
        heading = caption(title, table)
        if len(pieces) > 1:
            heading += f", part {number} of {len(pieces)}"
        tables.append(_table(piece, heading, table.notes, label if number == 1 else f"{label}:{number}"))
        if number % _MOST_WAITING == 0:  # LaTeX can hold back only so many tables.
            tables.append("\\clearpage\n")
    text = "".join(tables)
    if r"\esabenchchar" in text:
        text = f"{UNKNOWN_CHARACTER}\n{text}"
    return f"% Needs \\usepackage{{booktabs,graphicx}}.\n{text}"


def _table(part: Part, heading: str, notes: list[str], label: str) -> str:
    sides = ["r" if column.format.is_numeric else "l" for column in part.columns]
    body = []
    for row, cells in enumerate(part.rows):
        if row and row == part.apart:
            body.append(r"\midrule")
        body.append(" & ".join(_cell(cell, side == "r") for cell, side in zip(cells, sides)) + r" \\")
    environment = "table*" if _characters_across(part) > _CHARACTERS_IN_A_COLUMN else "table"
    lines = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{escaped(_explained(heading, part))}}}",
        rf"\label{{{label}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        " & ".join(_heading(column.name, side) for column, side in zip(part.columns, sides)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    if notes:
        lines += [r"\par\smallskip\raggedright\scriptsize", *map(escaped, notes), r"\par"]
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def _explained(heading: str, part: Part) -> str:
    """Return the caption, which says what bold and ± mean if the table has them."""
    sentences = [f"{heading}."]
    if any(cell.is_best for row in part.rows for cell in row):
        sentences.append("The best of the ranked entries is in bold.")
    if any(cell.spread for row in part.rows for cell in row):
        sentences.append("± is the standard deviation over seeds.")
    return " ".join(sentences)


def _heading(name: str, side: str) -> str:
    """Return a column's name, on two lines if it has several words."""
    first, _, rest = name.partition(" ")
    if not rest:
        return escaped(name)
    return rf"\shortstack[{side}]{{\strut {escaped(first)}\\{escaped(rest)}}}"


def _cell(cell: Cell, is_number: bool) -> str:
    if cell.text.strip() == UNDEFINED:
        return "--"
    is_starred = is_number and cell.text.endswith("*")
    text = escaped(cell.text.removesuffix("*") if is_starred else cell.text)
    if is_number:
        text = re.sub(r"-(?=\d)", "$-$", text)
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    if cell.spread:
        text += rf"\,$\pm$\,{cell.spread}"
    return text + r"\rlap{*}" if is_starred else text


def _characters_across(part: Part) -> int:
    width = 0
    for position, column in enumerate(part.columns):
        cells = [row[position].text + row[position].spread for row in part.rows]
        width += max(len(text) for text in [*column.name.split(" ", 1), *cells]) + 2
    return width
