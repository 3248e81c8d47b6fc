"""A sheet as LaTeX tables that need only booktabs and graphicx."""

import re

from esabench.report.tables.formats import caption
from esabench.report.tables.latex_text import UNKNOWN_CHARACTER, escaped
from esabench.report.tables.sheet import UNDEFINED, Sheet, Valued, is_numeric, parts

_MOST_COLUMNS, _MOST_ROWS = 12, 30
_CHARACTERS_IN_A_COLUMN, _CHARACTERS_ON_A_PAGE = 55, 200
_MOST_WAITING = 10


def as_latex(title: str, sheet: Sheet, label: str) -> str:
    """Return one table, or several if it would not fit a page. The second has the label `LABEL:2`, and so on."""
    tables = []
    pieces = parts(sheet, _MOST_COLUMNS, _MOST_ROWS)
    if max(map(_characters_across, pieces)) > _CHARACTERS_ON_A_PAGE:
        pieces = parts(sheet, _MOST_COLUMNS // 2, _MOST_ROWS)
    for number, piece in enumerate(pieces, 1):
        heading = caption(title, sheet)
        if len(pieces) > 1:
            heading += f", part {number} of {len(pieces)}"
        tables.append(_table(piece, heading, label if number == 1 else f"{label}:{number}"))
        if number % _MOST_WAITING == 0:  # LaTeX can hold back only so many tables.
            tables.append("\\clearpage\n")
    text = "".join(tables)
    if r"\esabenchchar" in text:
        text = f"{UNKNOWN_CHARACTER}\n{text}"
    return f"% Needs \\usepackage{{booktabs,graphicx}}.\n{text}"


def _table(sheet: Sheet, heading: str, label: str) -> str:
    sides = ["r" if is_numeric(sheet, column) else "l" for column in range(len(sheet.header))]
    body = []
    for row, cells in enumerate(sheet.rows):
        if row and row == sheet.apart:
            body.append(r"\midrule")
        texts = [_cell(cell, sides[column] == "r", (row, column) in sheet.best) for column, cell in enumerate(cells)]
        body.append(" & ".join(texts) + r" \\")
    environment = "table*" if _characters_across(sheet) > _CHARACTERS_IN_A_COLUMN else "table"
    lines = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{escaped(_explained(heading, sheet))}}}",
        rf"\label{{{label}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        " & ".join(map(_heading, sheet.header, sides)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    if sheet.notes:
        lines += [r"\par\smallskip\raggedright\scriptsize", *map(escaped, sheet.notes), r"\par"]
    return "\n".join([*lines, rf"\end{{{environment}}}", ""])


def _explained(heading: str, sheet: Sheet) -> str:
    """Return the caption, which says what bold and ± mean if the table has them."""
    sentences = [f"{heading}."]
    if sheet.best:
        sentences.append("The best of the ranked entries is in bold.")
    if any(_spread(cell) for row in sheet.rows for cell in row):
        sentences.append("± is the standard deviation over seeds.")
    return " ".join(sentences)


def _heading(name: str, side: str) -> str:
    """Return a column's name, on two lines if it has several words."""
    first, _, rest = name.partition(" ")
    if not rest:
        return escaped(name)
    return rf"\shortstack[{side}]{{\strut {escaped(first)}\\{escaped(rest)}}}"


def _cell(cell: str, is_number: bool, is_best: bool) -> str:
    if cell.strip() == UNDEFINED:
        return "--"
    is_starred = is_number and cell.endswith("*")
    text = escaped(cell.removesuffix("*") if is_starred else cell)
    if is_number:
        text = re.sub(r"-(?=\d)", "$-$", text)
    if is_best:
        text = rf"\textbf{{{text}}}"
    if _spread(cell):
        text += rf"\,$\pm$\,{_spread(cell)}"
    return text + r"\rlap{*}" if is_starred else text


def _spread(cell: str) -> str:
    """Return the spread over seeds to as many decimals as the cell has, and at least one; "" if it has none."""
    if not isinstance(cell, Valued) or cell.spread is None:
        return ""
    decimals = re.search(r"\.(\d+)", cell)
    return f"{cell.spread:.{len(decimals[1]) if decimals else 1}f}"


def _characters_across(sheet: Sheet) -> int:
    width = 0
    for column, name in enumerate(sheet.header):
        cells = [row[column] + _spread(row[column]) for row in sheet.rows]
        width += max(len(text) for text in [*name.split(" ", 1), *cells]) + 2
    return width
