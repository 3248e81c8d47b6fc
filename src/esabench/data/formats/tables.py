"""The one table reader: CSV as spreadsheets save it, Parquet, or a DataFrame."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from esabench.data.formats.times import parse_times
from esabench.errors import EsabenchError, first_line, suggestion

Choice = TypeVar("Choice")

_LINES_ABOVE_HEADER = 30
_NO_NUMBER = ["", "nan", "na", "n/a", "#n/a", "null", "none"]
_NUMBER = r"^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"
_GAP = "[ '\u00a0\u202f\u2019]"  # What stands between thousands, besides commas and points.
_DECIMAL_COMMA = rf"^\s*[-+]?(?:[\d.]|{_GAP})*,\d+(?:[eE][-+]?\d+)?\s*$"
_DECIMAL_POINT = r"^\s*[-+]?[\d,]*\.\d+\s*$"
_COMMA_THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\s*$"


def plain(name: object) -> str:
    """Return a header or keyword without the case, spaces and separators that people vary."""
    return re.sub(r"[\s_-]+", "", str(name)).casefold()


class Table:
    """Columns found by their plain names, and converted with errors that name the file and row.

    The frame's index holds row numbers as a spreadsheet shows them.
    """

    def __init__(self, frame: pd.DataFrame, name: str, delimiter: str = ",") -> None:
        self.frame, self.name, self._delimiter = frame, name, delimiter
        self.headers = [str(header).strip() for header in frame.columns]

    def __len__(self) -> int:
        return len(self.frame)

    def _matches(self, column: str) -> list[int]:
        """Return the positions of the headers that equal `column` or, if there is none, that share its plain name."""
        exact = [i for i, header in enumerate(self.headers) if header == column]
        if exact:
            return exact
        return [i for i, header in enumerate(self.headers) if plain(header) == plain(column)]

    def __contains__(self, column: str) -> bool:
        return bool(self._matches(column))

    def cells(self, column: str) -> pd.Series:
        """Return a column as it was read. It must be there exactly once."""
        matches = self._matches(column)
        if not matches:
            raise EsabenchError(f"{self.name} has no column '{column}'. {suggestion(column, self.headers)}")
        if len(matches) > 1:
            raise EsabenchError(f"{self.name} has {len(matches)} columns named '{column}'; keep one.")
        return self.frame.iloc[:, matches[0]]

    def error(self, position: int, column: str, why: str) -> EsabenchError:
        """Return an error that names the file, the row at `position` and its cell."""
        cell = self.cells(column).iloc[position]
        shown = repr("" if pd.isna(cell) else str(cell)[:60])
        return EsabenchError(f"{self.name}, row {self.frame.index[position]}: {column} {shown} {why}")

    def refuse(self, bad: np.ndarray | pd.Series, column: str, why: str) -> None:
        """Raise for the first row where `bad` holds."""
        if bad.any():
            raise self.error(int(np.argmax(bad)), column, why)

    def text(self, column: str, optional: bool = False) -> pd.Series:
        """Return a column as stripped text. An empty cell is refused unless `optional`."""
        text = self.cells(column).astype("str").fillna("").str.strip()
        if not optional:
            self.refuse(text == "", column, "is empty; fill it in or delete the row.")
        return text

    def names(self, column: str, known: Sequence[str], source: str) -> pd.Series:
        """Return a column of text, each cell of which must be one of the `known` names, which `source` lists."""
        text = self.text(column)
        unknown = ~text.isin(known)
        if unknown.any():
            self.refuse(unknown, column, f"is not in {source}. {suggestion(text[unknown].iloc[0], known)}")
        return text

    def choices(self, column: str, options: Mapping[str, Choice]) -> list[Choice]:
        """Return, for each cell, the value of the option that it names."""
        lookup = {plain(keyword): value for keyword, value in options.items()}
        keywords = self.text(column).map(plain)
        self.refuse(~keywords.isin(lookup), column, f"must be one of: {', '.join(options)}.")
        return [lookup[keyword] for keyword in keywords]

    def times(self, column: str) -> np.ndarray:
        """Return a column as int64 nanoseconds, UTC."""
        return parse_times(self.cells(column), lambda position, why: self.error(position, column, f"{why}."))

    def numbers(self, column: str) -> np.ndarray:
        """Return a column as floats, with NaN for an empty cell."""
        values, is_text = self.numbers_or_text(column)
        self.refuse(is_text, column, "is not a number; correct it or leave the cell empty.")
        return values

    def numbers_or_text(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Return floats, with NaN where a cell is empty or text, and a mask of the cells that are text."""
        cells = self.cells(column)
        if pd.api.types.is_numeric_dtype(cells):
            dtype = np.float32 if cells.dtype == np.float32 else np.float64
            return cells.to_numpy(dtype, na_value=np.nan), np.zeros(len(cells), bool)
        text = self.text(column, optional=True).str.lower()
        if self._has_decimal_commas:
            self.refuse(
                text.str.contains(r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})+$"),
                column,
                "is ambiguous in a file with decimal commas; save it without thousands separators.",
            )
            text = text.str.replace(r"\.(\d{3})(\.|,)", r"\1\2", regex=True).str.replace(",", ".", regex=False)
        text = text.replace({"true": "1", "false": "0"})
        is_number = text.str.contains(_NUMBER)
        is_absent = text.isin(_NO_NUMBER)
        if not (is_number | is_absent).all():
            text = _without_thousands(text)
            is_number = text.str.contains(_NUMBER)
        values = pa.array(text.where(is_number, "nan"), pa.large_string()).cast(pa.float64())
        return np.asarray(values), (~is_number & ~is_absent).to_numpy()

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether the file writes 1.5 as 1,5. A cell like 1,250 is no proof if there are decimal points too."""
        if self._delimiter == ",":
            return False
        has_commas = False
        for _, cells in self.frame.items():
            commas = cells[cells.str.contains(_DECIMAL_COMMA)]
            if not commas.str.contains(_COMMA_THOUSANDS).all():
                return True
            has_commas |= len(commas) > 0
        return has_commas and not any(cells.str.contains(_DECIMAL_POINT).any() for _, cells in self.frame.items())


def _without_thousands(text: pd.Series) -> pd.Series:
    """Return the numbers without their thousands separators.

    Commas count as such only in a column where one stands before a decimal point.
    """
    commas = text.str.contains(_COMMA_THOUSANDS)
    grouped = text.str.contains(rf"^[-+]?\d{{1,3}}(?:{_GAP}\d{{3}})+(?:\.\d+)?$")
    if text[commas].str.contains(".", regex=False).any():
        grouped |= commas
    return text.mask(grouped, text.str.replace(f",|{_GAP}", "", regex=True))


def read_table(source: Path | str | pd.DataFrame, headers: Sequence[str], what: str = "The table") -> Table:
    """Return the table in a file or a DataFrame. Its header row is known by any one of the columns in `headers`."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, what)
    path = Path(source).expanduser()
    if not path.is_file():
        raise EsabenchError(f"{path} is not a file; check the path.")
    return parse_table(path.read_bytes(), str(path), headers)


def parse_table(content: bytes, name: str, headers: Sequence[str]) -> Table:
    """Return the table in a file's content: Parquet if `name` ends in .parquet, and otherwise CSV."""
    if name.lower().endswith(".parquet"):
        try:
            return _from_frame(pd.read_parquet(pa.BufferReader(content)), name)
        except MemoryError:
            raise
        except Exception as error:  # Arrow, Thrift and pandas' metadata each fail in their own way.
            raise EsabenchError(f"{name} is not readable Parquet ({first_line(error)}); write it again.") from error
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise EsabenchError(f"{name}, row {row}: the text is not UTF-8; save the file as 'CSV UTF-8'.") from error
    return _parse_csv(text, name, headers)


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    if isinstance(frame.index, pd.DatetimeIndex) and "timestamp" not in map(plain, frame.columns):
        frame = frame.reset_index(names="timestamp")
    frame = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame.columns)
    return Table(frame.set_axis(frame.index + 1), name)


def _parse_csv(text: str, name: str, headers: Sequence[str]) -> Table:
    if "\0" in text:
        raise EsabenchError(f"{name} is not UTF-8 text; save the file as 'CSV UTF-8'.")
    stream = io.StringIO(text, newline=None)
    header = _find_header(stream, name, headers)
    delimiter, columns = header.delimiter, header.cells
    first_row = header.lines_above + 2  # As a spreadsheet numbers it.
    # One column more than the header's catches rows that have too many cells.
    width, body = len(columns), stream.tell()
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                stream,
                sep=delimiter,
                names=range(width + 1),
                index_col=False,
                dtype="str",
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        # pandas fills a short row with empty cells, so cells are counted where that may have happened.
        named = max(number for number, column in enumerate(columns, 1) if column.strip())
        if (frame[named - 1] == "").any():
            stream.seek(body)
            _refuse_short_rows(csv.reader(stream, delimiter=delimiter, skipinitialspace=True), named, name, first_row)
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        row = first_row + _rows_before_the_fault(error)
        raise EsabenchError(
            f"{name}, row {row}: more cells than the header has, or an open quote; check its separators."
        ) from error
    frame = frame.fillna("").set_axis(frame.index + first_row)
    has_content = np.logical_or.reduce([cells.str.strip() != "" for _, cells in frame.items()])
    frame = frame[has_content]
    extra = frame.index[frame[width].str.strip() != ""]
    if len(extra):
        raise EsabenchError(f"{name}, row {extra[0]}: more cells than the header has; check its separators.")
    return Table(frame.iloc[:, :width].set_axis(columns, axis=1), name, delimiter)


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


@dataclass(frozen=True)
class _Header:
    lines_above: int
    delimiter: str
    cells: list[str]
    end: int
    """The stream's position below it."""


def _find_header(stream: io.StringIO, name: str, headers: Sequence[str]) -> _Header:
    """Return the first row that names the most of `headers`, and leave `stream` below it."""
    wanted = {plain(header) for header in headers}
    best: _Header | None = None
    most_found = 0
    for above, line in enumerate(islice(iter(stream.readline, ""), _LINES_ABOVE_HEADER)):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:100_000].rstrip("\n")], delimiter=delimiter, skipinitialspace=True), [])
            found = len(wanted.intersection(map(plain, cells)))
            if found > most_found:
                most_found = found
                best = _Header(above, delimiter, cells, stream.tell())
    if best is None:
        raise EsabenchError(f"{name} has no header row; add one that names its columns ({', '.join(headers)}).")
    stream.seek(best.end)
    return best
