"""Splitting CSV, as spreadsheets and ground systems save it, into columns of text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from esabench.data.formats.names import plain
from esabench.errors import EsabenchError, require

_DELIMITERS = ",;\t|"
_FEWEST_LINES_SEARCHED, _MOST_LINES_SEARCHED = 30, 10_000
_VALUE = re.compile(r"\s*(?:[-+]?\d+(?:[.:]|[-/]\d+[-/])\d[-+\d.:/ TZ]*|\d{9,})\s*")
"""A cell that names no column: a decimal number, a date or a count since 1970."""
_CELLS_AT_ONCE = 20_000
_PIECES_IN_A_BLOCK = 25


@dataclass(frozen=True)
class HeaderRule:
    """Finds the header: the row with the most of `names` or, if no row has any, one that passes `fallback`."""

    names: Sequence[str]
    fallback: Callable[[list[str]], bool] | None = None
    advice: str = ""


@dataclass(frozen=True)
class _Header:
    row: int
    """Its number, as a spreadsheet counts."""
    delimiter: str
    cells: list[str]


def split_csv(content: bytes, name: str, rule: HeaderRule) -> tuple[pd.DataFrame, str]:
    """Return the cells as text, indexed by their rows' numbers and without empty rows, and the delimiter."""
    try:
        header = _find_header(content, name, rule)
        columns = _columns(_pieces(content, header, name), len(header.cells))
    except UnicodeDecodeError as error:
        raise EsabenchError(f"{name} is not UTF-8 text; save the file as 'CSV UTF-8'.") from error
    rows = pd.RangeIndex(header.row + 1, header.row + 1 + len(columns[0]))
    has_content = _has_content(columns)
    if not has_content.all():
        rows = rows[has_content]
        for position in range(len(columns)):  # One by one, so that the file is never held twice.
            columns[position] = columns[position].filter(has_content)
    frame = pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns))), rows, copy=False)
    frame.columns = pd.Index(header.cells, dtype=object)
    return frame, header.delimiter


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig")


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _find_header(content: bytes, name: str, rule: HeaderRule) -> _Header:
    """Return the line that best fits the rule. A line that also holds values, such as a note, is chosen last."""
    wanted = {plain(header) for header in rule.names}
    best: _Header | None = None
    best_fit = (False, 0, 0)
    for row, line in enumerate(islice(_lines(content), _MOST_LINES_SEARCHED), 1):
        is_sure = best_fit[:2] > (True, 0)
        if best and row > _FEWEST_LINES_SEARCHED and (is_sure or line.lstrip('" ')[:1].isdigit()):
            break
        for delimiter in (each for each in _DELIMITERS if each == "," or each in line):
            cells = next(_rows([line.rstrip("\n")[:100_000]], delimiter))
            found = len(wanted.intersection(map(plain, cells)))
            if found or (rule.fallback and rule.fallback(cells)):
                fit = (not any(map(_VALUE.fullmatch, cells)), found, 0 if found else len(cells))
                if fit > best_fit:
                    best, best_fit = _Header(row, delimiter, cells), fit
        if best_fit[:2] == (True, len(wanted)):
            break
    if best is None:
        raise EsabenchError(
            f"{name} has no header row; add one that names its columns ({', '.join(rule.names)}){rule.advice}."
        )
    return best


def _pieces(content: bytes, header: _Header, name: str) -> Iterator[pa.Array]:
    """Yield the cells below the header, row after row, in pieces. Every row gets the header's width."""
    width = len(header.cells)
    # An empty line is added at the end. Only a quote that was never closed keeps it from being the last row.
    rows = _rows(chain(islice(_lines(content), header.row, None), [""]), header.delimiter)
    piece: list[str] = []
    number = header.row
    cells: list[str] = []
    try:
        for number, cells in enumerate(rows, header.row + 1):
            if len(piece) >= _CELLS_AT_ONCE:
                yield pa.array(piece, pa.string())
                piece = []
            piece += cells if len(cells) == width else _fitted(cells, header, f"{name}, row {number}")
    except csv.Error as error:
        raise EsabenchError(f"{name}, row {number + 1}: a quote is not closed; check its quotes.") from error
    require(not cells, f"{name}, row {number}: a quote is not closed; check its quotes.")
    yield pa.array(piece[:-width], pa.string())


def _fitted(cells: list[str], header: _Header, place: str) -> list[str]:
    """Return a row at the header's width. It may be empty, or differ from the header in separators at its end."""
    width = len(header.cells)
    require(not "".join(cells[width:]).strip(), f"{place}: more cells than the header has; check its separators.")
    if "".join(header.cells[len(cells) :]).strip() and "".join(cells).strip():
        raise EsabenchError(
            f"{place}: fewer cells than the header has, as if it were cut off or a quote were not closed; "
            "complete it, with a separator for each empty cell."
        )
    return cells[:width] + [""] * (width - len(cells))


def _columns(pieces: Iterator[pa.Array], width: int) -> list[pa.ChunkedArray]:
    """Return cells that come row after row as columns."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    while block := list(islice(pieces, _PIECES_IN_A_BLOCK)):
        cells = pa.concat_arrays(block)
        for position, own in enumerate(chunks):
            own.append(cells.take(np.arange(position, len(cells), width)))
    return [pa.chunked_array(own, pa.string()) for own in chunks]


def _has_content(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    """Return a mask of the rows in which any cell holds more than spaces."""
    found = np.zeros(len(columns[0]), bool)
    for cells in columns:
        found |= np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0
        if found.all():
            break
    return found
