"""A table whose rows have times: finding the column, or the two, that hold them."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from esabench.data.formats.delimited import HeaderRule
from esabench.data.formats.names import plain
from esabench.data.formats.numbers import NUMBER
from esabench.data.formats.reading import Reading
from esabench.data.formats.tables import RawTable
from esabench.data.formats.times import COUNT, DAY, parse_times
from esabench.errors import EsabenchError, listing

TIME_HEADERS = ("timestamp", "datetime", "time")
UNNAMED = ("", "unnamed:0")
"""The plain headers that pandas leaves on an index."""

_ZONE_OR_UNIT = r"(?:utc|gmt|z|s|ms|us|ns)"
_SUFFIX = rf"(?:[(\[]{_ZONE_OR_UNIT}[)\]]|{_ZONE_OR_UNIT})?"
_OTHER_TIME_HEADER = re.compile(rf"(?:.*(?:time|timestamp)|date|epoch|unix|utc|gmt|scet|ert|obt|ts|t){_SUFFIX}")
_DURATION_OR_TIME = re.compile(rf"(?!.*(?:onboard|gps|unix|epoch|utc.*time|date)).+time{_SUFFIX}")
"""A header like `uptime` or `Receive Time`, which does not say whether its counts are instants."""
_HEADER_WITH_UNIT = re.compile(r"(?:.*time(?:stamp)?[(\[]?|(?:t|epoch|elapsed)[(\[])(?P<unit>[a-zμ]+?)[)\]]?")
_UNIT_NAMES = {
    "d": ("d", "day", "days"),
    "h": ("h", "hr", "hrs", "hour", "hours"),
    "min": ("min", "mins", "minute", "minutes"),
    "s": ("s", "sec", "secs", "second", "seconds"),
    "ms": ("ms", "msec", "millis", "milliseconds"),
    "us": ("us", "μs", "microseconds"),
    "ns": ("ns", "nanoseconds"),
}
_UNIT_BY_NAME = {name: unit for unit, names in _UNIT_NAMES.items() for name in names}
_ANNOTATIONS = ("#group", "#datatype", "#default")
"""InfluxDB begins the lines above each of its headers with these."""
_CLOCK_ONLY = re.compile(r"\d\d?:\d\d")
_ROWS_TO_JUDGE = 50


@dataclass(frozen=True, eq=False)
class TimedTable:
    table: RawTable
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
    return names_all_but_the_index or any(is_time_header(cell) or _unit_in(cell) for cell in cells)


def _unit_in(header: str) -> str | None:
    """Return the unit that a header like `timestamp_(min)` or `time_s` names."""
    match = _HEADER_WITH_UNIT.fullmatch(plain(header))
    if match is None or header.strip().lower() in ("times", "timestamps"):
        return None
    return _UNIT_BY_NAME.get(match["unit"].removeprefix("in"))


def is_time_header(header: str) -> bool:
    """Return whether a header is one like `UTC`, `Time (UTC)` or `Generation Time`."""
    return _OTHER_TIME_HEADER.fullmatch(plain(header)) is not None


def with_times(table: RawTable) -> TimedTable:
    """Return a table with its rows' times, and without a row of units below its header."""
    headers = time_headers(table)
    if not headers:
        raise EsabenchError(
            f"{table.name} has no column of times among {listing(table.headers)}; "
            "name one 'timestamp', or set mission.time_column."
        )
    table, unit = _without_further_headers(table, headers[0]), _unit_in(headers[0])
    if _starts_with_units(table, headers[0]):
        unit = unit or _UNIT_BY_NAME.get(plain(table.cells(headers[0]).iloc[0]).strip("()[]"))
        table = table.rows(slice(1, None))
    if len(headers) == 1:
        return TimedTable(table, table.times(headers[0], unit), headers)
    date, clock = headers
    # A workbook's dates come with a midnight of their own.
    text = table.text(date).str.replace(r"[ T]00:00:00$", "", regex=True) + " " + table.text(clock)

    def refuse(position: int, why: str) -> EsabenchError:
        return table.error(position, date, f"with {clock} '{table.text(clock).iloc[position]}' {why}.")

    return TimedTable(table, parse_times(text, refuse, table.reading.time_format), headers)


def _without_further_headers(table: RawTable, time_header: str) -> RawTable:
    """Return a table without the copies of its header, and their annotations, that divide an export into parts."""
    if not pd.api.types.is_string_dtype(table.cells(time_header)):
        return table
    is_header = (table.text(time_header, optional=True) == str(table.cells(time_header).name).strip()).to_numpy()
    if not is_header.any():
        return table
    differs = [[str(cell).strip() for cell in row] != table.headers for row in table.frame[is_header].to_numpy()]
    table.rows(is_header).refuse(differs, time_header, "begins a table with other columns; save each as a file.")
    return table.rows(~is_header & ~table.frame.iloc[:, 0].isin(_ANNOTATIONS).to_numpy())


def time_headers(table: RawTable) -> list[str]:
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
    with_unit = [header for header in table.headers if _unit_in(header)]
    others += [header for header in with_unit if header not in others and _unit_in(header) == table.reading.time_format]
    with_times = [header for header in others if holds_times(table, header)]
    if len(with_times) > 1:
        with_times = [header for header in with_times if not _may_be_durations(table, header)] or with_times
    if len(with_times) > 1:
        raise EsabenchError(
            f"{table.name} has times in several columns ({listing(map(repr, with_times))}); "
            "set mission.time_column to the one at which the samples were taken."
        )
    return with_times or sorted({*others, *with_unit}, key=table.headers.index)[:1]


def is_counter(timed: TimedTable, header: str) -> bool:
    """Return whether a column that passes `holds_times` is really a counter, such as milliseconds since a boot.

    Real times lie within a day of the rows' own times, and advance with them.
    """
    if not _may_be_durations(timed.table, header):
        return False
    rows = slice(1 if len(timed.table) > 1 else 0, _ROWS_TO_JUDGE)
    counts, times = timed.table.rows(rows).times(header), timed.times[rows]
    lags = counts - times
    return bool(np.median(np.abs(lags)) > DAY or np.ptp(counts) < np.ptp(times) / 2)


def _may_be_durations(table: RawTable, header: str) -> bool:
    is_count = all(re.fullmatch(COUNT, str(cell).strip()) for cell in table.cells(header).iloc[1:3])
    return is_count and _DURATION_OR_TIME.fullmatch(plain(header)) is not None


def _holds_clock_times(table: RawTable, header: str) -> bool:
    cells = table.cells(header).iloc[:2]
    return any(_CLOCK_ONLY.match(str(cell).strip()) for cell in cells)


def holds_times(table: RawTable, header: str) -> bool:
    """Return whether a column begins with times. Its first row, which may hold a unit, is not judged."""
    return _are_times(table, header, slice(1 if len(table) > 1 else 0, _ROWS_TO_JUDGE))


def _are_times(table: RawTable, header: str, rows: slice) -> bool:
    # Which part of a date is the day does not matter here, so either will do.
    for time_format in (table.reading.time_format or "day_first", "month_first"):
        with suppress(EsabenchError):
            parse_times(table.cells(header).iloc[rows], lambda _, why: EsabenchError(why), time_format)
            return True
    return False


def _starts_with_units(table: RawTable, time_header: str) -> bool:
    """Return whether the first row has neither a time nor a measurement. `1` is the unit of a ratio."""
    if len(table) < 2:
        return False
    time = table.cells(time_header).iloc[0]
    if not isinstance(time, str) or time.strip()[:1].isdigit() or _are_times(table, time_header, slice(0, 1)):
        return False
    cells = [str(cell).strip().replace(",", ".") for cell in table.frame.iloc[0]]
    return not any(re.match(NUMBER, cell) for cell in cells if cell != "1")
