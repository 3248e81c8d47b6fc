"""A table as LaTeX tables that need only booktabs and graphicx."""

import re
import unicodedata

from esabench.report.tables.formats import caption
from esabench.report.tables.table import UNDEFINED, Cell, Part, Table, parts

_MOST_COLUMNS, _MOST_ROWS = 12, 30
_CHARACTERS_IN_A_COLUMN, _CHARACTERS_ON_A_PAGE = 55, 200
_MOST_WAITING = 10
UNKNOWN_CHARACTER = r"\providecommand{\esabenchchar}[2]{[U+#2]}"
"""pdfLaTeX has no font for most scripts, so their characters print as code points unless the user says otherwise."""

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_COMMANDS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "°": r"$^\circ$",
    "±": r"$\pm$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    # After a row's end, these two would be read as its options.
    "[": "{[}",
    "*": "{*}",
    **{
        letter: f"\\{name}{{}}" for letter, name in zip("ßæÆœŒøØłŁ", ("ss", "ae", "AE", "oe", "OE", "o", "O", "l", "L"))
    },
    **{letter: f"$\\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", _GREEK.split())},
    **{letter: f"$\\{name}$" for letter, name in zip("ΓΔΘΛΞΠΣΦΨΩ", _GREEK_CAPITALS.split())},
}
# Unicode's combining accents, and LaTeX's command for each.
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc"))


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


def escaped(text: str) -> str:
    """Return the text on one line, with nothing left in it that LaTeX would act on."""
    characters = unicodedata.normalize("NFC", " ".join(text.split()))
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, characters)))  # Two hyphens would make a dash.


def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii() and character.isprintable():
        return character
    apart = unicodedata.normalize("NFD", character)
    letter, accent = apart[0], apart[1:]
    if letter.isascii() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{letter}}}"
    return rf"\esabenchchar{{{character if character.isprintable() else '?'}}}{{{ord(character):04X}}}"
