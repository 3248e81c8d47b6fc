"""Instants and durations. Inside esabench both are int64 nanoseconds, and instants are UTC."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from esabench.errors import EsabenchError

DAY = 86_400 * 10**9

_YEAR_FIRST = r"^\d{4}(?:[-/.]\d\d?[-/.]\d|\d{4}T)"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_HALF_DAY = "[ \u202f]?[AaPp][Mm]$"
_EXAMPLE = "write it like 2007-04-03T12:00:00Z"
_EARLIEST, _LATEST = pd.Timestamp("1900-01-01"), pd.Timestamp("2200-01-01")

Refuse = Callable[[int, str], EsabenchError]


def parse_times(cells: pd.Series, refuse: Refuse) -> np.ndarray:
    """Return datetimes or text as instants; one without a zone is UTC. `refuse(position, why)` words the error."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        parsed = cells.dt.tz_convert(None) if cells.dt.tz else cells
    else:
        text = cells.astype("str").fillna("").str.strip().str.replace(r"\s*(UTC|GMT)$", "Z", regex=True)
        text = _year_first(text.str.replace(",", ".", regex=False), refuse)
        parsed = _parse(text.where(text.str.contains(_YEAR_FIRST)))
    if len(parsed) and (parsed.hasnans or parsed.min() < _EARLIEST or parsed.max() > _LATEST):
        position = int(np.argmin(parsed.between(_EARLIEST, _LATEST)))
        raise refuse(position, f"is not a time between 1900 and 2200; {_EXAMPLE}")
    return parsed.to_numpy("datetime64[ns]").view(np.int64)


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


def _year_first(text: pd.Series, refuse: Refuse) -> pd.Series:
    """Return the text with dates like 25/12/2007 rewritten. The column itself must show which part is the day."""
    if not text.str.match(_YEAR_LAST.replace("(", "(?:")).any():
        return text
    parts = text.str.extract(_YEAR_LAST).astype(float)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    unclear = parts[0].notna() & (parts[0] != parts[1])
    if day_first == month_first and unclear.any():
        raise refuse(int(np.argmax(unclear)), f"could be day/month or month/day; {_EXAMPLE}")
    return text.str.replace(_YEAR_LAST, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)


def instant(value: object, key: str) -> int:
    """Return the value of the setting `key` as an instant."""
    return int(parse_times(pd.Series([value]), lambda _, why: EsabenchError(f"{key}: '{value}' {why}."))[0])


def span(value: object, key: str) -> int:
    """Return the value of the setting `key` as a duration. A bare number is refused, since it names no unit."""
    try:
        length = pd.Timedelta(value) if re.search(r"[a-zA-Z:]|^0$", str(value)) else pd.NaT
    except (ValueError, OverflowError):
        length = pd.NaT
    if length is pd.NaT or length < pd.Timedelta(0):
        raise EsabenchError(f"{key}: '{value}' is not a duration; write it like 30s, 5min or 1h.")
    return int(length.as_unit("ns").value)


def iso(nanoseconds: int) -> str:
    """Return an instant as ISO 8601 text."""
    return str(pd.Timestamp(int(nanoseconds)).isoformat())
