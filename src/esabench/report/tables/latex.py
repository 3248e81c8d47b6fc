"""A table as LaTeX that needs only booktabs. It is always set in 8 points, so a large one is cut into parts."""

import itertools
import re
from dataclasses import dataclass, replace
from functools import cached_property

from esabench.report.tables.formats import caption
from esabench.report.tables.latex_text import UNKNOWN_CHARACTER, escaped, width, wrapped
from esabench.report.tables.table import SPREAD_NOTE, UNDEFINED, Cell, Column, Part, Table, cut, remarks_in

# Widths are in points. The first is that of one of two columns, and the others those of the text on a page.
_ONE_COLUMN, _NARROW_PAGE, _WIDE_PAGE, _WIDEST_PAGE = 215, 345, 465, 495
_GAP, _BOLD, _LEAST_HEADING, _MOST_HEADING_WORD = 6, 1.15, 32, 70
_MOST_ROWS, _MOST_LINES, _FEWEST_LINES = 30, 48, 10
_MOST_WAITING = 10
_TEXT_SHARE = 0.3
"""The most of a page's width that a column of text may take."""


def as_latex(title: str, table: Table, label: str) -> str:
    """Return one table, or several if it would not fit a page. The second has the label `LABEL:2`, and so on.

    If pages of different widths need different parts, all are given, and LaTeX chooses.
    """
    table = _without_idle_columns(_with_footnotes(table))
    narrow, wide, widest = (_Layout(table, page) for page in (_NARROW_PAGE, _WIDE_PAGE, _WIDEST_PAGE))
    text = narrow.text(caption(title, table), label)
    for layout in [wide, widest] if len(wide.stretches) > 1 and len(widest.stretches) == 1 else [wide]:
        if (own := layout.text(caption(title, table), label)) != text:
            text = f"\\ifdim\\textwidth>{layout.page}pt\n{own}\\else % The same, for a narrower page.\n{text}\\fi\n"
    if r"\esabenchchar" in text:
        text = f"{UNKNOWN_CHARACTER}\n{text}"
    return f"% Needs \\usepackage{{booktabs}}.\n{text}"


def _with_footnotes(table: Table) -> Table:
    """Return the table with a sign after a row's name in place of each remark, and a note that explains the signs."""
    columns = [column for column in table.columns if not column.format.is_remark]
    remarks = [remarks_in(table.columns, row) for row in table.rows]
    distinct = dict.fromkeys(itertools.chain(*remarks))
    if not distinct:
        return table
    signs = dict(zip(distinct, itertools.chain("†‡§", (f"({number})" for number in itertools.count(1)))))
    names = columns[table.keys - 1]
    signed = [" ".join([name, *(signs[each] for each in own)]) for name, own in zip(names.values, remarks)]
    columns[table.keys - 1] = replace(names, values=signed)
    legend = "; ".join(f"{sign} {remark}" for remark, sign in signs.items())
    return replace(table, columns=columns, notes=[f"{legend}.", *table.notes])


def _without_idle_columns(table: Table) -> Table:
    """Return the table without empty columns. One that is no score and never varies becomes a note."""
    kept, alike = table.columns[: table.keys], []
    for position, column in enumerate(table.columns[table.keys :], table.keys):
        texts = [text for row in table.rows if (text := row[position].with_spread.strip()) != UNDEFINED]
        if len(texts) > 1 and len(set(texts)) == 1 and texts[0] and not column.best:
            alike.append(f"{column.name}: {texts[0]}")
        elif any(texts):
            kept.append(column)
    if len(kept) in (table.keys, len(table.columns)):
        return table
    notes = [f"The same in every row that has it: {'; '.join(alike)}."] if alike else []
    return replace(table, columns=kept, notes=[*table.notes, *notes])


@dataclass(frozen=True)
class _Layout:
    """A table on a page of one width."""

    table: Table
    page: int

    def text(self, heading: str, label: str) -> str:
        pieces, tables = cut(self.table, self.stretches, self._most_rows()), []
        for number, piece in enumerate(pieces, 1):
            own = f"{heading}, part {number} of {len(pieces)}" if len(pieces) > 1 else heading
            notes = self.table.notes if number == 1 else []
            tables.append(self._float(piece, own, notes, label if number == 1 else f"{label}:{number}"))
            if number % _MOST_WAITING == 0:  # LaTeX can hold back only so many tables.
                tables.append("\\clearpage\n")
        return "".join(tables)

    def _lines(self, cell: Cell) -> list[str]:
        return wrapped(cell.text, self.page * _TEXT_SHARE) if cell.number is None else [cell.text]

    def _heading_lines(self, column: Column) -> list[str]:
        name = column.name.removeprefix(column.group).strip()
        longest_word = min(max(map(width, name.split()), default=0), _MOST_HEADING_WORD)
        on_three_lines = min(width(name) / 3, self.page * _TEXT_SHARE)
        return wrapped(name, max(self._cell_widths[column], longest_word, on_three_lines, _LEAST_HEADING))

    def _width_of(self, cells: list[Cell]) -> float:
        """Return the width of a column's cells. Each leaves room for the longest spread, even if it has none."""
        texts = (width(line) * (_BOLD if cell.is_best else 1) for cell in cells for line in self._lines(cell))
        spreads = (width(f"±{cell.spread}") for cell in cells if cell.spread)
        return max(texts, default=0) + max(spreads, default=0)

    @cached_property
    def _cell_widths(self) -> dict[Column, float]:
        table = self.table
        return {column: self._width_of([row[i] for row in table.rows]) for i, column in enumerate(table.columns)}

    @cached_property
    def _widths(self) -> dict[Column, float]:
        return {
            each: max(own, *map(width, self._heading_lines(each))) + _GAP for each, own in self._cell_widths.items()
        }

    def _across(self, columns: list[Column]) -> float:
        return sum(self._widths[column] for column in columns)

    @cached_property
    def stretches(self) -> list[list[int]]:
        """Return the columns of each part, beside the keys: as few parts as fit the page, of about one width."""
        room = self.page - self._across(self.table.columns[: self.table.keys])
        stretches = self._packed(room)
        while len(stretches) > 1 and room > 0 and len(tighter := self._packed(room - _GAP)) == len(stretches):
            room, stretches = room - _GAP, tighter
        return stretches

    def _packed(self, room: float) -> list[list[int]]:
        """Return stretches that are each filled in turn. A group stays together, unless it is wider than a page."""
        columns, units = self.table.columns, []
        for _, members in itertools.groupby(range(self.table.keys, len(columns)), lambda i: columns[i].group or i):
            group = list(members)
            fits = self._across(columns[: self.table.keys] + [columns[i] for i in group]) <= self.page
            units += [group] if fits else [[i] for i in group]
        stretches: list[list[int]] = [[]]
        for unit in units:
            if stretches[-1] and self._across([columns[i] for i in stretches[-1] + unit]) > room:
                stretches.append([])
            stretches[-1] += unit
        return stretches

    def _most_rows(self) -> int:
        """Return how many rows each part may have, if the tallest of them are to fit a page with the notes."""
        across = _ONE_COLUMN if self._across(self.table.columns) <= _ONE_COLUMN else self.page
        heading = max(len(self._heading_lines(column)) for column in self.table.columns)
        room = max(_MOST_LINES - heading - sum(map(width, self.table.notes)) / across, _FEWEST_LINES)
        heights = sorted((max(len(self._lines(cell)) for cell in row) for row in self.table.rows), reverse=True)
        return max(sum(lines <= room for lines in itertools.accumulate(heights[:_MOST_ROWS])), 1)

    def _float(self, part: Part, heading: str, notes: list[str], label: str) -> str:
        sides = ["r" if column.format.is_numeric else "l" for column in part.columns]
        spreads = part.longest_spreads
        body = []
        for row, cells in enumerate(part.rows):
            if row and row == part.apart:
                body.append(r"\midrule")
            body.append(" & ".join(map(self._cell, cells, sides, spreads)) + r" \\")
        environment = "table*" if self._across(part.columns) > _ONE_COLUMN else "table"
        lines = [
            rf"\begin{{{environment}}}",
            r"\centering",
            rf"\caption{{{_breakable(_explained(heading, part))}}}",
            rf"\label{{{label}}}",
            r"\smallskip\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}",
            rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
            r"\toprule",
            *self._group_headings(part),
            " & ".join(map(self._heading, part.columns, sides, spreads)) + r" \\",
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
        if notes:
            lines += [r"\par\smallskip\raggedright", *map(_breakable, notes), r"\par"]
        return "\n".join([*lines, rf"\end{{{environment}}}", ""])

    def _heading(self, column: Column, side: str, longest_spread: str) -> str:
        text = _stacked(self._heading_lines(column), "c" if longest_spread else side, "b")
        return rf"\multicolumn{{1}}{{c}}{{{text}}}" if longest_spread else text

    def _group_headings(self, part: Part) -> list[str]:
        """Return a row that names each group above its columns, and the rules under the names."""
        cells, rules, first = [], [], 1
        for group, members in itertools.groupby(part.columns, lambda column: column.group):
            own = list(members)
            name = _stacked(wrapped(group, self._across(own) - _GAP), "c", "b")
            cells.append(rf"\multicolumn{{{len(own)}}}{{c}}{{{name}}}")
            rules += [rf"\cmidrule(lr){{{first}-{first + len(own) - 1}}}"] * bool(group)
            first += len(own)
        return [" & ".join(cells) + r" \\", "".join(rules)] if rules else []

    def _cell(self, cell: Cell, side: str, longest_spread: str) -> str:
        if cell.text.strip() == UNDEFINED:
            text = "--"
        elif side == "l":
            text = _stacked(self._lines(cell), side, "t")
        else:
            text = re.sub(r"-(?=\d)", "$-$", escaped(cell.text.removesuffix("*")))
        if cell.is_best:
            text = rf"\textbf{{{text}}}"
        if cell.spread:
            text += rf"$\pm${cell.spread}" + r"\phantom{0}" * (len(longest_spread) - len(cell.spread))
        if side == "r" and cell.text.endswith("*"):
            text += r"\rlap{*}"
        return text + rf"\phantom{{$\pm${longest_spread}}}" if longest_spread and not cell.spread else text


def _stacked(lines: list[str], side: str, line_kept_level: str) -> str:
    if len(lines) == 1:
        return escaped(lines[0])
    body = r"\\".join(map(escaped, lines))
    return rf"\begin{{tabular}}[{line_kept_level}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _breakable(text: str) -> str:
    """Return running text in which even a long path or name can be broken across lines."""
    return " ".join(r"\allowbreak{}".join(map(escaped, wrapped(word, _ONE_COLUMN / 2))) for word in text.split())


def _explained(heading: str, part: Part) -> str:
    """Return the caption, which says what bold and ± mean if the table has them."""
    sentences = [f"{heading}."]
    if any(cell.is_best for row in part.rows for cell in row):
        sentences.append("The best of the ranked entries is in bold.")
    if any(cell.spread for row in part.rows for cell in row):
        sentences.append(SPREAD_NOTE)
    return " ".join(sentences)
