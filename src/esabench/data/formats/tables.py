"""The one table reader: CSV as spreadsheets save it, a workbook, Parquet, or a DataFrame."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from esabench.data.formats import numbers
from esabench.data.formats.containers import as_csv, parquet_frame
from esabench.data.formats.delimited import HeaderRule, split_csv
from esabench.data.formats.names import plain, same_name
from esabench.data.formats.numbers import matching
from esabench.data.formats.reading import AS_IT_COMES, Reading
from esabench.data.formats.times import parse_times
from esabench.errors import EsabenchError, require, suggestion

Choice = TypeVar("Choice")

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_YES = ("1", "true", "yes", "y", "anomaly", "anomalous", "abnormal", "alarm")
_NO = ("0", "false", "no", "n", "normal", "nominal", "ok", "")


class RawTable:
    """Columns found by their plain names, and converted with errors that name the file and row.

    The frame's index holds row numbers as a spreadsheet shows them.
    """

    def __init__(self, frame: pd.DataFrame, name: str, delimiter: str = ",", reading: Reading = AS_IT_COMES) -> None:
        self.frame, self.name, self._delimiter, self.reading = frame, name, delimiter, reading
        self.headers = [str(header).strip() for header in frame.columns]
        self._by_plain_name: dict[str, list[int]] = {}
        for position, header in enumerate(self.headers):
            self._by_plain_name.setdefault(plain(header), []).append(position)

    def __len__(self) -> int:
        return len(self.frame)

    def _matches(self, column: str) -> list[int]:
        """Return the positions of the headers that equal `column` or, if there is none, that are the same name."""
        similar = self._by_plain_name.get(plain(column), [])
        exact = [position for position in similar if self.headers[position] == column]
        return exact or [position for position in similar if same_name(self.headers[position], column)]

    def __contains__(self, column: str) -> bool:
        return bool(self._matches(column))

    def rows(self, positions: np.ndarray | slice) -> "RawTable":
        """Return some of the rows. They keep their numbers, and the decimal mark that the whole file shows."""
        part = RawTable(self.frame.iloc[positions], self.name, self._delimiter, self.reading)
        part._decimal = self._decimal
        return part

    def with_column(self, column: str, cells: pd.Series) -> "RawTable":
        """Return a table of one column with other cells. It keeps a decimal comma that the whole file proves."""
        part = RawTable(cells.to_frame(column), self.name, self._delimiter, self.reading)
        if self._decimal == numbers.COMMA:
            part._decimal = self._decimal
        return part

    def cells(self, column: str) -> pd.Series:
        """Return a column as it was read. It must be there exactly once."""
        matches = self._matches(column)
        if not matches:
            raise EsabenchError(f"{self.name} has no column '{column}'. {suggestion(column, self.headers)}")
        require(len(matches) == 1, f"{self.name} has {len(matches)} columns named '{column}'; keep one.")
        return self._columns[matches[0]]

    @cached_property
    def _columns(self) -> list[pd.Series]:
        return [cells for _, cells in self.frame.items()]

    def error(self, position: int, column: str, why: str) -> EsabenchError:
        """Return an error that names the file, the row at `position` and its cell."""
        cell = self.cells(column).iloc[position]
        shown = repr("" if pd.isna(cell) else str(cell).strip()[:60])
        return EsabenchError(f"{self.name}, row {self.frame.index[position]}: {column} {shown} {why}")

    def refuse(self, bad: np.ndarray | pd.Series | Sequence[bool], column: str, why: str) -> None:
        """Raise for the first row where `bad` holds."""
        if np.any(bad):
            raise self.error(int(np.argmax(bad)), column, why)

    def _stripped(self, column: str, optional: bool = True) -> pa.ChunkedArray:
        text = pc.utf8_trim_whitespace(_as_text(self.cells(column)))
        if not optional:
            self.refuse(np.asarray(pc.binary_length(text)) == 0, column, "is empty; fill it in or delete the row.")
        return text

    def text(self, column: str, optional: bool = False) -> pd.Series:
        """Return a column as stripped text. An empty cell is refused unless `optional`."""
        return pd.Series(_TEXT.__from_arrow__(self._stripped(column, optional)), self.frame.index, name=column)

    def strings(self, column: str, optional: bool = False) -> list[str]:
        """Return the same as `text`, but as a list, which is quicker for a short table."""
        return list(self._stripped(column, optional).to_pylist())

    def names(self, column: str, known: Sequence[str], source: str) -> pd.Series:
        """Return a column of text, each cell of which must be one of the `known` names, which `source` lists."""
        text = self._stripped(column, optional=False)
        unknown = ~np.asarray(pc.is_in(text, pa.array(list(known), text.type)), bool)
        if unknown.any():
            self.refuse(unknown, column, f"is not in {source}. {suggestion(text[unknown.argmax()].as_py(), known)}")
        return pd.Series(_TEXT.__from_arrow__(text), self.frame.index, name=column)

    def choices(self, column: str, options: Mapping[str, Choice]) -> list[Choice]:
        """Return, for each cell, the value of the option that it names."""
        lookup = {plain(keyword): value for keyword, value in options.items()}
        keywords = [plain(cell) for cell in self.strings(column)]
        self.refuse([keyword not in lookup for keyword in keywords], column, f"must be one of: {', '.join(options)}.")
        return [lookup[keyword] for keyword in keywords]

    def flags_or_other(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Return a mask of the cells that say yes (1, true, anomaly, ...), and one of those that say neither."""
        text = pc.replace_substring_regex(pc.utf8_lower(self._stripped(column)), r"[.,]0+$", "")
        yes = np.asarray(pc.is_in(text, pa.array(_YES, text.type)), bool)
        no = np.asarray(pc.is_in(text, pa.array(_NO, text.type)), bool)
        return yes, ~yes & ~no

    def times(self, column: str, stated_unit: str | None = None) -> np.ndarray:
        """Return a column as int64 nanoseconds, UTC. `stated_unit` is the one that the file gives for counts."""
        return parse_times(
            self.cells(column),
            lambda position, why: self.error(position, column, f"{why}."),
            self.reading.time_format,
            stated_unit,
        )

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
            if isinstance(cells.dtype, np.dtype):
                return np.asarray(cells.to_numpy(), dtype), np.zeros(len(cells), bool)
            return cells.to_numpy(dtype, na_value=np.nan), np.zeros(len(cells), bool)
        text = self._stripped(column)
        is_stated = self.reading.decimal is not None
        if self._decimal != numbers.POINT and not is_stated:
            self._refuse_ambiguous(text, column)
        return numbers.parse_numbers(text, self._decimal, is_stated)

    def _refuse_ambiguous(self, text: pa.ChunkedArray, column: str) -> None:
        """Raise for a number that has two readings in a file that seems to have decimal commas."""
        self.refuse(
            matching(text, numbers.POINT_THOUSANDS),
            column,
            "is ambiguous in a file with decimal commas; save it without thousands separators, "
            "or set mission.decimal=comma.",
        )
        if self._decimal == numbers.COMMA:
            return
        # Semicolons go with decimal commas, but a writer of three decimals would not put 994 beside 1,006.
        if self._delimiter != ";" or matching(text, r"^[-+]?[1-9]\d{0,2}$").any():
            self.refuse(
                matching(text, numbers.COMMA_THOUSANDS),
                column,
                "may have a decimal comma or a thousands separator; set mission.decimal=comma or point.",
            )

    @cached_property
    def _decimal(self) -> str:
        if self.reading.decimal:
            return self.reading.decimal
        if self._delimiter == ",":
            return numbers.POINT
        return numbers.decimal_mark([_as_text(cells) for cells in self._columns])


def _as_text(cells: pd.Series) -> pa.ChunkedArray:
    """Return any column as Arrow's text, with '' for a missing cell."""
    if cells.dtype != pd.ArrowDtype(pa.string()):
        cells = cells.astype(_TEXT)
    text = cells.array.__arrow_array__()
    return text.fill_null("") if text.null_count else text


def read_table(
    source: Path | str | pd.DataFrame, headers: Sequence[str] | HeaderRule, what: str = "The table"
) -> RawTable:
    """Return the table in a file or a DataFrame. Its header row is known by any one of the columns in `headers`."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, what, AS_IT_COMES)
    path = Path(source).expanduser()
    require(path.is_file(), f"{path} is not a file; check the path.")
    return parse_table(path.read_bytes(), str(path), headers)


def parse_table(
    content: bytes, name: str, headers: Sequence[str] | HeaderRule, reading: Reading = AS_IT_COMES
) -> RawTable:
    """Return the table in a file's content. The end of `name` tells Parquet, gzip and workbooks from CSV."""
    if name.lower().endswith(".parquet"):
        return _from_frame(parquet_frame(content, name), name, reading)
    rule = headers if isinstance(headers, HeaderRule) else HeaderRule(headers)
    frame, delimiter = split_csv(as_csv(content, name), name, rule)
    return RawTable(frame, name, delimiter, reading)


def _from_frame(frame: pd.DataFrame, name: str, reading: Reading) -> RawTable:
    if isinstance(frame.index, pd.DatetimeIndex) and "timestamp" not in map(plain, frame.columns):
        frame = frame.reset_index(names="timestamp")
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    return RawTable(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), name, reading=reading)
