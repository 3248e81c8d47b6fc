"""Dates and clock times in the ways that people write them. Each is rewritten as ISO 8601, which pandas parses."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from esabench.errors import EsabenchError

Refuse = Callable[[int, str], EsabenchError]
"""Words the error for the cell at a position, given the reason."""

DAY_FIRST, MONTH_FIRST = "day_first", "month_first"
EXAMPLE = "write it like 2007-04-03T12:00:00Z"

_YEAR_FIRST = r"^\d{4}(?:[-/.]\d\d?[-/.]\d|\d{4}T)"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_DAY_OF_YEAR = r"^\d{4}[-/.:]\d{3}(?:$|[-T /.:_Z])"
_HALF_DAY = "[ \u202f]?[AaPp][Mm]$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LONG_MONTH = "january|february|march|april|june|july|august|september|sept|october|november|december"
_MONTH = "|".join([_LONG_MONTH, *_MONTHS])


def parse_dates(text: pd.Series, refuse: Refuse, time_format: str | None) -> pd.Series:
    """Return stripped text as datetimes in UTC, with NaT where it is no time."""
    text = _numbered_months(text.str.replace(r"\s*(UTC|GMT)$", "Z", regex=True))
    text = _year_first(text.str.replace(",", ".", regex=False), refuse, time_format)
    text = _from_day_of_year(text)
    # A leap second has no instant of its own. As the last of its minute, it keeps its place among the samples.
    text = text.str.replace(r"(\d:\d9):60(?:\.\d+)?", r"\1:59.999999999", regex=True)
    return _parse(text.where(text.str.contains(_YEAR_FIRST)))


def _parse(text: pd.Series) -> pd.Series:
    """Return the datetimes in ISO 8601 text, which may end in AM or PM, as spreadsheets write it in the USA."""
    half_days = text.str.contains(_HALF_DAY)
    clock = text.str.replace(_HALF_DAY, "", regex=True) if half_days.any() else text
    parsed = pd.to_datetime(clock, format="ISO8601", utc=True, errors="coerce").dt.tz_convert(None)
    if not half_days.any():
        return parsed
    hours = parsed.dt.hour
    is_pm = text.str.contains(r"[Pp][Mm]$")
    is_twelve = half_days & (hours == 12)  # 12 AM is hour 0, and 12 PM is hour 12.
    shift = 12 * (is_pm.astype(int) - is_twelve.astype(int))
    return (parsed + pd.to_timedelta(shift, "h")).mask(half_days & ~hours.between(1, 12))


def _year_first(text: pd.Series, refuse: Refuse, time_format: str | None) -> pd.Series:
    """Return the text with dates like 25/12/2007 rewritten. The format, or else the column, shows which is the day."""
    if not text.str.match(_YEAR_LAST.replace("(", "(?:")).any():
        return text
    day_first = time_format == DAY_FIRST
    if time_format not in (DAY_FIRST, MONTH_FIRST):
        parts = text.str.extract(_YEAR_LAST).astype(float)
        day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
        unclear = parts[0].notna() & (parts[0] != parts[1])
        if day_first == month_first and unclear.any():
            key = f"for a mission's files set mission.time_format={DAY_FIRST} or {MONTH_FIRST}"
            raise refuse(int(np.argmax(unclear)), f"could be day/month or month/day; {EXAMPLE}, or {key}")
    return text.str.replace(_YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)


def _numbered_months(text: pd.Series) -> pd.Series:
    """Return the text with dates like 02-Jan-2024, Jan 2, 2024 and 2024 January 2 rewritten."""
    if not text.str.contains(f"(?i){_MONTH}").any():
        return text
    text = text.str.replace(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", regex=True)
    text = text.str.replace(rf"(?i)^(\d\d?)[-/. ]*({_MONTH})[-/., ]*(\d{{4}}),?", r"\3-\2-\1", regex=True)
    text = text.str.replace(rf"(?i)^({_MONTH})[-/. ]+(\d\d?)[-/, ]+(\d{{4}}),?", r"\3-\1-\2", regex=True)
    for number, month in enumerate(_MONTHS, 1):
        pattern = rf"(?i)^(\d{{4}})[-/. ]{month}[a-z]*[-/. ]"
        text = text.str.replace(pattern, rf"\1-{number:02}-", regex=True)
    return text


def _from_day_of_year(text: pd.Series) -> pd.Series:
    """Return the text with times like 2024-002T10:30:00 (CCSDS) and 2024.002.10.30.00.000 rewritten."""
    chosen = text.str.contains(_DAY_OF_YEAR)
    if not chosen.any():
        return text
    years, days = text.str[:4], text.str[5:8]
    dates = pd.to_datetime((years + days).where(chosen), format="%Y%j", errors="coerce").astype("str")
    dates = dates.where(dates.str[:4] == years)  # Day 366 of a common year would pass for 1 January.
    clock = text.str[8:].str.replace(r"^[-T /.:_](\d\d)[:.](\d\d)", r"T\1:\2", regex=True)
    clock = clock.str.replace(r"^(T\d\d:\d\d)\.(\d\d)", r"\1:\2", regex=True)
    return text.mask(chosen, dates + clock)
