"""The columns that tell apart the series in a table which has several rows for one time, as databases export it."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from esabench.data.formats.names import plain
from esabench.data.formats.tables import RawTable
from esabench.data.formats.timed import UNNAMED, TimedTable
from esabench.data.formats.units import quantities

_IDENTIFIER = re.compile(r"(?:^|[\s_-])(?i:id)$|[a-z](?:Id|ID)$")
_LEAST_SHARE_REPEATED = 0.2
_MOST_SHARE_LEFT = 0.1
_ROWS_THAT_TELL = 300


def is_tag(table: RawTable, header: str) -> bool:
    """Return whether a column could name series: it holds text or identifiers, and each occurs twice on average."""
    if table.headers.count(header) > 1 or 2 * table.cells(header).nunique() > len(table):
        return False
    if _IDENTIFIER.search(header):
        return True
    found = quantities(table, header)
    is_mostly_text = np.count_nonzero(found.is_text) > np.count_nonzero(~np.isnan(found.values))
    return bool(is_mostly_text and table.flags_or_other(header)[1].any())


def describes_query(timed: TimedTable, header: str) -> bool:
    """Return whether a column is one that InfluxDB adds to every export."""
    return "_time" in timed.table.headers and header in ("result", "table", "_start", "_stop")


def is_constant_within(table: RawTable, header: str, tags: Sequence[str]) -> bool:
    """Return whether a column never changes within the series that the `tags` name."""
    return bool(series_numbers(table, [*tags, header]).max(initial=0) == series_numbers(table, tags).max(initial=0))


def describes_series(table: RawTable, header: str, tags: Sequence[str]) -> bool:
    """Return whether a column is text that never changes within a series, such as its unit."""
    return is_tag(table, header) and is_constant_within(table, header, tags)


def of_influx(timed: TimedTable) -> list[str]:
    """Return the tags that vary in an export of InfluxDB. Its series are apart even if they share no time."""
    table = timed.table
    tags: list[str] = []
    for header in timed.value_headers:
        if header == "_value" or describes_query(timed, header) or is_constant_within(table, header, ["_field", *tags]):
            continue
        if is_tag(table, header) or ("table" in table and is_constant_within(table, header, ["table"])):
            tags.append(header)
    return tags


def of_repeats(timed: TimedTable, known: Sequence[str], value_header: str | None = None) -> list[str]:
    """Return the columns that tell apart the rows which share a time and the `known` columns.

    There are none if such rows are rare, if they agree in their values, or if most of them stay alike. The values
    are under `value_header` or, without one, in every other column.
    """
    table = timed.table
    if (timed.times[1:] > timed.times[:-1]).all():
        return []

    def repeats(headers: Sequence[str]) -> np.ndarray:
        return pd.DataFrame({"time": timed.times, "series": series_numbers(table, headers)}).duplicated().to_numpy()

    is_repeat = repeats(known)
    by_series = pd.Series(is_repeat).groupby(series_numbers(table, known)).agg(["mean", "sum"])
    if not ((by_series["mean"] >= _LEAST_SHARE_REPEATED) & (by_series["sum"] > 1)).any():
        return []
    others = [header for header in timed.value_headers if header not in (*known, value_header)]
    others = [header for header in others if plain(header) not in UNNAMED and table.headers.count(header) == 1]
    candidates = [header for header in others if is_tag(table, header)]
    values = [value_header] if value_header else [header for header in others if header not in candidates]
    if not candidates or np.array_equal(is_repeat, repeats([*known, *values])):
        return []
    copies = repeats([*known, *candidates, *values]).sum()
    chosen: list[str] = []
    left = is_repeat.sum()
    while candidates:
        counts = {header: repeats([*known, *chosen, header]).sum() for header in candidates}
        best = min(counts, key=counts.__getitem__)
        if counts[best] == left:
            break
        chosen.append(best)
        left = counts[best]
    are_told_apart = left - copies <= _MOST_SHARE_LEFT * (is_repeat.sum() - copies)
    are_series = 2 * (series_numbers(table, [*known, *chosen]).max() + 1) <= len(table)
    return sorted(chosen, key=table.headers.index) if are_told_apart and are_series else []


def in_turn(timed: TimedTable) -> list[str]:
    """Return the column that names series whose rows take turns, each stamped a moment after the other, if any does."""
    first = np.argsort(timed.times, kind="stable")[:_ROWS_THAT_TELL]
    steps = np.diff(timed.times[first])
    if len(steps) < 10 or not 0 < np.quantile(steps, 0.25) < np.quantile(steps, 0.97) / 2:
        return []
    for header in timed.value_headers:
        if timed.table.headers.count(header) == 1:
            names = pd.factorize(timed.table.cells(header).iloc[first])[0]
            series = names.max() + 1
            is_cycle = 1 < series <= len(names) / 5 and (names[series:] == names[:-series]).mean() >= 0.9
            if is_cycle and (np.diff(names) != 0).mean() >= 0.9 and is_tag(timed.table, header):
                return [header]
    return []


def series_numbers(table: RawTable, headers: Sequence[str]) -> np.ndarray:
    """Return a number for each row, from 0, which is the same for rows that agree in these columns."""
    numbers = np.zeros(len(table), np.int64)
    for header in headers:
        own, distinct = pd.factorize(table.text(header, optional=True))
        numbers = pd.factorize(numbers * len(distinct) + own)[0]
    return numbers
