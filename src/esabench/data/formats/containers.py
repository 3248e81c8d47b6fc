"""The kinds of file that hold a table: Parquet, gzip and Excel's workbooks, beside plain text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from esabench.console import warn
from esabench.errors import EsabenchError, first_line, listing, require

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".csv.gz", ".tsv.gz", ".xlsx")
MAX_UNPACKED_BYTES = 8 * 2**30


def table_suffix(name: str) -> str | None:
    """Return the ending by which a file's name shows a table, in lower case, or None."""
    return next((suffix for suffix in TABLE_SUFFIXES if name.lower().endswith(suffix)), None)


@contextmanager
def refusing(problem: str, advice: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's `errors` in the block into one line for the user: `problem (its message); advice.`"""
    try:
        yield
    except (EsabenchError, MemoryError):
        raise
    except errors as error:
        raise EsabenchError(f"{problem} ({first_line(error)}); {advice}.") from error


def parquet_frame(content: bytes, name: str) -> pd.DataFrame:
    # Arrow, Thrift and pandas' metadata each fail in their own way.
    with refusing(f"{name} is not readable Parquet", "write it again", Exception):
        return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas()


def as_csv(content: bytes, name: str) -> bytes:
    """Return the delimited text in a file: unpacked from .gz, converted from .xlsx, or as it is."""
    if name.lower().endswith(".gz"):
        return _gunzip(content, name)
    if name.lower().endswith(".xlsx"):
        return _first_sheet(content, name)
    return content


def _require_size(size: int, name: str) -> None:
    require(
        size <= MAX_UNPACKED_BYTES,
        f"{name} unpacks to over the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB for one file; split it by day.",
    )


def _gunzip(content: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    with refusing(f"{name} is damaged or not gzip", "copy it again", OSError, EOFError, zlib.error):
        file = gzip.GzipFile(fileobj=io.BytesIO(content))
        while block := file.read(1 << 22):
            unpacked.write(block)
            _require_size(unpacked.tell(), name)
    return unpacked.getvalue()


def _first_sheet(content: bytes, name: str) -> bytes:
    """Return a workbook's first sheet as CSV, so that titles, units and row numbers are treated as they are there."""
    # The zip, its XML and openpyxl each fail in their own way.
    with refusing(f"{name} is not a readable workbook", "save it again", Exception):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _require_size(sum(info.file_size for info in archive.infolist()), name)
        with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
            first, *others = book.sheet_names
            cells = pd.read_excel(book, first, header=None, dtype=object, na_filter=False)
    if others:
        warn(f"{name}: only the sheet '{first}' is read, and not {listing(others)}; save each as a file of its own.")
    return str(cells.to_csv(header=False, index=False)).encode()
