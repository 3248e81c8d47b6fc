"""The kinds of file that hold a table: Parquet, gzip and Excel's workbooks, beside plain text."""

import gzip
import io
import zipfile
import zlib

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


def parquet_frame(content: bytes, name: str) -> pd.DataFrame:
    try:
        return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas()
    except MemoryError:
        raise
    except Exception as error:  # Arrow, Thrift and pandas' metadata each fail in their own way.
        raise EsabenchError(f"{name} is not readable Parquet ({first_line(error)}); write it again.") from error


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
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            for block in iter(lambda: file.read(1 << 22), b""):
                unpacked.write(block)
                _require_size(unpacked.tell(), name)
    except (OSError, EOFError, zlib.error) as error:
        raise EsabenchError(f"{name} is damaged or not gzip ({first_line(error)}); copy it again.") from error
    return unpacked.getvalue()


def _first_sheet(content: bytes, name: str) -> bytes:
    """Return a workbook's first sheet as CSV, so that titles, units and row numbers are treated as they are there."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _require_size(sum(info.file_size for info in archive.infolist()), name)
        with pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
            first, *others = book.sheet_names
            cells = pd.read_excel(book, first, header=None, dtype=object, na_filter=False)
    except (EsabenchError, MemoryError):
        raise
    except Exception as error:  # The zip, its XML and openpyxl each fail in their own way.
        raise EsabenchError(f"{name} is not a readable workbook ({first_line(error)}); save it again.") from error
    if others:
        warn(f"{name}: only the sheet '{first}' is read, and not {listing(others)}; save each as a file of its own.")
    return str(cells.to_csv(header=False, index=False)).encode()
