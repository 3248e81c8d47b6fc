"""Splitting CSV, as spreadsheets and ground systems save it, into columns of text."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from esabench.data.formats.names import plain
from esabench.errors import EsabenchError

_LINES_ABOVE_HEADER = 30
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)")
_CELLS_AT_ONCE = 250_000


@dataclass(frozen=True)
class HeaderRule:
    """How a header row is known: it names the most of `names` or, if no row names any, it passes `fallback`."""

    names: Sequence[str]
    fallback: Callable[[list[str]], bool] | None = None
    advice: str = ""


@dataclass(frozen=True)
class _Header:
    lines_above: int
    delimiter: str
    cells: list[str]
    end: int
    """The position of the first byte below it."""

    @property
    def first_row(self) -> int:
        """The number of the row below it, as a spreadsheet counts."""
        return self.lines_above + 2


def split_csv(content: bytes, name: str, rule: HeaderRule) -> tuple[pd.DataFrame, str]:
    """Return the cells as text, indexed by their rows' numbers and without empty rows, and the delimiter."""
    _require_utf8(content, name)
    header = _find_header(content, name, rule)
    columns = _split_regular(content, header)
    if columns is None:
        columns = _split_irregular(content, header, name)
    rows = pd.RangeIndex(header.first_row, header.first_row + len(columns[0]))
    has_content = _has_content(columns)
    if not has_content.all():
        rows = rows[has_content]
        for position in range(len(columns)):  # One by one, so that the file is never held twice.
            columns[position] = columns[position].filter(has_content)
    frame = pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, columns))), rows, copy=False)
    frame.columns = pd.Index(header.cells, dtype=object)
    return frame, header.delimiter


def _require_utf8(content: bytes, name: str) -> None:
    if not content.isascii():
        offsets = pa.py_buffer(np.array([0, len(content)], np.int64))
        try:  # Arrow checks it in place, where decoding would copy it.
            pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(content)]).validate(full=True)
        except pa.ArrowInvalid as error:
            row = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
            raise EsabenchError(f"{name}, row {row}: the text is not UTF-8; save the file as 'CSV UTF-8'.") from error
    if b"\0" in content:
        raise EsabenchError(f"{name} is not UTF-8 text; save the file as 'CSV UTF-8'.")


def _find_header(content: bytes, name: str, rule: HeaderRule) -> _Header:
    wanted = {plain(header) for header in rule.names}
    best: _Header | None = None
    most_found = 0
    for header in _possible_headers(content):
        found = len(wanted.intersection(map(plain, header.cells)))
        if found > most_found:
            best, most_found = header, found
        if most_found == len(wanted):
            break
    if best is None and rule.fallback:
        passing = [header for header in _possible_headers(content) if rule.fallback(header.cells)]
        best = max(passing, key=lambda header: len(header.cells), default=None)
    if best is None:
        raise EsabenchError(
            f"{name} has no header row; add one that names its columns ({', '.join(rule.names)}){rule.advice}."
        )
    return best


def _possible_headers(content: bytes) -> Iterator[_Header]:
    """Yield each of the first lines, split by each delimiter."""
    for above, line in enumerate(islice(_LINE.finditer(content), _LINES_ABOVE_HEADER)):
        text = line[1].decode("utf-8-sig")[:100_000]
        for delimiter in ",;\t|":
            if delimiter == "," or delimiter in text:
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                yield _Header(above, delimiter, cells, line.end())


def _split_regular(content: bytes, header: _Header) -> list[pa.ChunkedArray] | None:
    """Return the columns as Arrow reads them, or None for a file with uneven rows or unusual quotes."""
    quotes = content.count(b'"', header.end)
    if quotes % 2 or (quotes and content.find(b' "', header.end) >= 0):
        return None
    names = [str(position) for position in range(len(header.cells))]
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content).slice(header.end)),
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            pa.csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=quotes > 0, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _split_irregular(content: bytes, header: _Header, name: str) -> list[pa.ChunkedArray]:
    """Return the columns as pandas reads them, which is slower, but forgives more and tells where a fault lies."""
    width = len(header.cells)
    chunks: list[list[pa.Array]] = [[] for _ in range(width + 1)]
    try:
        for piece in _pieces(content, header):
            for own, (_, cells) in zip(chunks, piece.items()):
                own.append(pa.array(cells.to_numpy(), pa.string(), from_pandas=True).fill_null(""))
        columns = [pa.chunked_array(own, pa.string()) for own in chunks]
        # pandas fills a short row with empty cells, so cells are counted where that may have happened.
        named = max(number for number, column in enumerate(header.cells, 1) if column.strip())
        if not _has_content([columns[named - 1]]).all():
            rows = csv.reader(_body(content, header), delimiter=header.delimiter, skipinitialspace=True)
            _refuse_short_rows(rows, named, name, header.first_row)
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        row = header.first_row + _rows_before_the_fault(error)
        raise EsabenchError(
            f"{name}, row {row}: more cells than the header has, or an open quote; check its separators."
        ) from error
    extra = np.flatnonzero(_has_content([columns[width]]))
    if len(extra):
        row = header.first_row + extra[0]
        raise EsabenchError(f"{name}, row {row}: more cells than the header has; check its separators.")
    return columns[:width]


def _pieces(content: bytes, header: _Header) -> Iterator[pd.DataFrame]:
    """Yield the rows in pieces. One column more than the header's catches rows that have too many cells."""
    width = len(header.cells) + 1
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        yield from pd.read_csv(
            _body(content, header),
            sep=header.delimiter,
            names=range(width),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=max(_CELLS_AT_ONCE // width, 100),
        )


def _body(content: bytes, header: _Header) -> io.TextIOWrapper:
    stream = io.BytesIO(content)
    stream.seek(header.end)
    return io.TextIOWrapper(stream, "utf-8")


def _has_content(columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    """Return a mask of the rows in which any cell holds more than spaces."""
    found = np.zeros(len(columns[0]), bool)
    for cells in columns:
        found |= np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells))) > 0
        if found.all():
            break
    return found


def _rows_before_the_fault(error: Exception) -> int:
    """Return how many rows of the body come before the one that a parser's error names; 0 if it names none."""
    place = re.search(r"(line|row) (\d+)", str(error))
    if place is None:
        return 0
    if place[1] == "line":  # pandas counts lines from 1, and rows from 0.
        return int(place[2]) - 1
    return int(place[2])


def _refuse_short_rows(rows: Iterable[list[str]], width: int, name: str, first: int) -> None:
    for row, cells in enumerate(rows, first):
        if len(cells) < width and "".join(cells).strip():
            raise EsabenchError(
                f"{name}, row {row}: fewer cells than the header has, as if it were cut off; "
                "complete it, with a separator for each empty cell."
            )
