"""A table whose rows have times: finding the column, or the two, that hold them."""

import re
from dataclasses import dataclass

import numpy as np

from esabench.data.formats.delimited import HeaderRule
from esabench.data.formats.names import plain
from esabench.data.formats.numbers import NUMBER
from esabench.data.formats.reading import Reading
from esabench.data.formats.tables import Table
from esabench.data.formats.times import parse_times
from esabench.errors import EsabenchError, listing

TIME_HEADERS = ("timestamp", "datetime", "time")
UNNAMED = ("", "unnamed:0")
"""The plain headers that pandas leaves on an index."""

_ZONE_OR_UNIT = r"(?:utc|gmt|z|s|ms|us|ns)"
_OTHER_TIME_HEADER = re.compile(
    rf"(?:.*(?:time|timestamp)|date|epoch|unix|utc|gmt|scet|ert|obt|ts|t)(?:[(\[]{_ZONE_OR_UNIT}[)\]]|{_ZONE_OR_UNIT})?"
)
_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")
_ROWS_TO_JUDGE = 50


@dataclass(frozen=True, eq=False)
class TimedTable:
    table: Table
    times: np.ndarray
    time_headers: list[str]

    @property
    def value_headers(self) -> list[str]:
        taken = {"", *map(plain, self.time_headers)}
        return [header for header in self.table.headers if plain(header) not in taken]


def header_rule(reading: Reading, *other_names: str) -> HeaderRule:
    """Return how the header row of a table with times is known."""
    names = [reading.time_column] if reading.time_column else []
    return HeaderRule([*names, *TIME_HEADERS, *other_names], _may_be_header, ", or set mission.time_column")


def _may_be_header(cells: list[str]) -> bool:
    if len(cells) < 2:
        return False
    names_all_but_the_index = plain(cells[0]) in UNNAMED and all(cell.strip() for cell in cells[1:])
    return names_all_but_the_index or any(map(is_time_header, cells))


def is_time_header(header: str) -> bool:
    """Return whether a header is one like `UTC`, `Time (UTC)` or `Generation Time`."""
    return _OTHER_TIME_HEADER.fullmatch(plain(header)) is not None


def with_times(table: Table) -> TimedTable:
    """Return a table with its rows' times, and without a row of units below its header."""
    headers = time_headers(table)
    if not headers:
        raise EsabenchError(
            f"{table.name} has no column of times among {listing(table.headers)}; "
            "name one 'timestamp', or set mission.time_column."
        )
    if _starts_with_units(table, headers[0]):
        table = table.rows(slice(1, None))
    if len(headers) == 1:
        return TimedTable(table, table.times(headers[0]), headers)
    date, clock = headers
    # A workbook's dates come with a midnight of their own.
    text = table.text(date).str.replace(r"[ T]00:00:00$", "", regex=True) + " " + table.text(clock)

    def refuse(position: int, why: str) -> EsabenchError:
        return table.error(position, date, f"with {clock} '{table.text(clock).iloc[position]}' {why}.")

    return TimedTable(table, parse_times(text, refuse, table.reading.time_format), headers)


def time_headers(table: Table) -> list[str]:
    """Return the header of the times, or those of the date and the clock time; none if no column seems to hold them."""
    named = [table.reading.time_column] if table.reading.time_column else []
    usual = [header for header in (*named, *TIME_HEADERS) if header in table]
    others = [header for header in table.headers if is_time_header(header)]
    dates = [header for header in others if plain(header).startswith("date")]
    if dates:
        clocks = [header for header in usual[:1] or others if _holds_clock_times(table, header)]
        if len(clocks) == 1:
            return [dates[0], clocks[0]]
    if usual:
        return usual[:1]
    if table.headers and plain(table.headers[0]) in UNNAMED and table.headers.count(table.headers[0]) == 1:
        others.append(table.headers[0])
    with_times = [header for header in others if holds_times(table, header)]
    if len(with_times) > 1:
        raise EsabenchError(
            f"{table.name} has times in several columns ({listing(map(repr, with_times))}); "
            "set mission.time_column to the one at which the samples were taken."
        )
    return with_times or others[:1]


def _holds_clock_times(table: Table, header: str) -> bool:
    cells = table.cells(header).iloc[:2]
    return any(_CLOCK_ONLY.match(str(cell).strip()) for cell in cells)


def holds_times(table: Table, header: str) -> bool:
    """Return whether a column begins with times. Its first row, which may hold a unit, is not judged."""
    first = 1 if len(table) > 1 else 0
    return _are_times(table, header, slice(first, _ROWS_TO_JUDGE))


def _are_times(table: Table, header: str, rows: slice) -> bool:
    # Which part of a date is the day does not matter here, so either will do.
    for time_format in (table.reading.time_format or "day_first", "month_first"):
        try:
            parse_times(table.cells(header).iloc[rows], lambda _, why: EsabenchError(why), time_format)
        except EsabenchError:
            continue
        return True
    return False


def _starts_with_units(table: Table, time_header: str) -> bool:
    """Return whether the first row has neither a time nor a measurement. `1` is the unit of a ratio."""
    if len(table) < 2:
        return False
    time = table.cells(time_header).iloc[0]
    if not isinstance(time, str) or time.strip()[:1].isdigit() or _are_times(table, time_header, slice(0, 1)):
        return False
    cells = [str(cell).strip().replace(",", ".") for cell in table.frame.iloc[0]]
    return not any(re.match(NUMBER, cell) for cell in cells if cell != "1")
