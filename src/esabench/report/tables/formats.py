"""Sheets as CSV, Markdown and LaTeX. Each file holds one kind of table, for every setting."""

import re
from collections.abc import Sequence

import pandas as pd

from esabench.data.formats.spreadsheet import to_csv
from esabench.report.tables.sheet import UNDEFINED, Sheet, is_numeric

Titled = Sequence[tuple[str, Sheet]]
"""Sheets, each with the title of its setting."""

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    # After a row's end, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


def as_csv(sheets: Titled) -> str:
    """Return the sheets as one CSV table. Numbers stand bare, and an undefined one is empty."""
    frames = []
    for title, sheet in sheets:
        rows = []
        for row in sheet.rows:
            cells = [_bare(cell) if is_numeric(sheet, column) else cell for column, cell in enumerate(row)]
            rows.append([title, *cells])
        frames.append(pd.DataFrame(rows, columns=_distinct(["setting", *sheet.header])))
    return to_csv(pd.concat(frames))


def _bare(cell: str) -> str:
    """Return a number without its separators and its star, "" for an undefined one, and any other cell as it is."""
    text = cell.strip().removesuffix("*")
    if text == UNDEFINED:
        return ""
    if re.fullmatch(r"[\d,.<]+", text):
        return text.replace(",", "")
    return cell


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
        lines.append(f"## {text(_caption(title, sheet))}")
        lines.append("")
        lines.append(line([text(name) for name in sheet.header]))
        lines.append(line(alignment))
        for row in sheet.rows:
            lines.append(line([text(cell) for cell in row]))
        lines.append("")
        for note in sheet.notes:
            lines.append(f"Note: {text(note)}\n")
    return "\n".join(lines)


def as_latex(sheets: Titled) -> str:
    def text(cell: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(cell.split()))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    lines = [r"% Needs \usepackage{booktabs,adjustbox}."]
    for title, sheet in sheets:
        alignment = "".join("r" if is_numeric(sheet, i) else "l" for i in range(len(sheet.header)))
        body = [line(row) for row in sheet.rows]
        if sheet.apart and sheet.apart < len(body):
            body.insert(sheet.apart, r"\midrule")
        caption = " ".join([_caption(title, sheet) + ".", *sheet.notes])
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{text(caption)}}}",
            r"\begin{adjustbox}{max width=\linewidth}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(sheet.header),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{adjustbox}",
            r"\end{table}",
            "",
        ]
    return "\n".join(lines)


def _caption(title: str, sheet: Sheet) -> str:
    return title if sheet.title == title else f"{sheet.title}: {title}"


FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
