"""Instants and durations. Inside esabench both are int64 nanoseconds, and instants are UTC."""

import re
from contextlib import suppress
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from esabench.data.formats.calendars import EXAMPLE, Refuse, parse_dates
from esabench.errors import EsabenchError

DAY = 86_400 * 10**9
_EPOCH_UNITS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
UNITS = {"d": DAY, "h": 3600 * 10**9, "min": 60 * 10**9, **_EPOCH_UNITS}
COUNT = r"-?\d+(?:[.,]\d*)?(?:[eE]\+?\d+)?"

_EARLIEST, _LATEST = pd.Timestamp("1900-01-01"), pd.Timestamp("2200-01-01")
_NOT_A_TIME = f"is not a time between 1900 and 2200; {EXAMPLE}"
_EARLIEST_EPOCH = 10**17  # 1973. From there to 2200, a count's size shows its unit.
_RUN_TOGETHER = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:[01]\d|2[0-3])(?:[0-5]\d)?"


def parse_times(
    cells: pd.Series, refuse: Refuse, time_format: str | None = None, stated_unit: str | None = None
) -> np.ndarray:
    """Return datetimes, text or counts since 1970 as instants; one without a zone is UTC.

    `refuse(position, why)` words the error. `time_format` settles the forms that it is about, and leaves others alone.
    `stated_unit` is the unit of counts whose size shows none.
    """
    if not len(cells):
        return np.empty(0, np.int64)
    if pd.api.types.is_datetime64_any_dtype(cells):
        return _checked(cells.dt.tz_convert(None) if cells.dt.tz else cells, refuse)
    if time_format and "%" in time_format:
        parsed = pd.to_datetime(_stripped(cells), format=time_format, utc=True, errors="coerce")
        if parsed.notna().any():
            return _checked(parsed.dt.tz_convert(None), refuse)
    instants = _from_iso(cells)
    if instants is not None:
        return instants
    text = _stripped(cells)
    is_count = text.str.fullmatch(COUNT)
    if is_count.mean() > 0.5:
        if not is_count.all():
            raise refuse(int(np.argmin(is_count)), "is not a number, as the other times are; correct it")
        return _from_counts(text, refuse, time_format, stated_unit)
    return _checked(parse_dates(text, refuse, time_format), refuse)


def _stripped(cells: pd.Series) -> pd.Series:
    return cells.astype("str").fillna("").str.strip()


def _checked(parsed: pd.Series, refuse: Refuse) -> np.ndarray:
    if parsed.hasnans or parsed.min() < _EARLIEST or parsed.max() > _LATEST:
        raise refuse(int(np.argmin(parsed.between(_EARLIEST, _LATEST))), _NOT_A_TIME)
    return parsed.to_numpy("datetime64[ns]").view(np.int64)


def _from_iso(cells: pd.Series) -> np.ndarray | None:
    """Return the instants in a column of clean ISO 8601, which Arrow reads quickly, or None for any other column."""
    if not isinstance(cells.dtype, pd.ArrowDtype | pd.StringDtype):
        return None
    text = pa.array(cells.array)
    if text.type not in (pa.string(), pa.large_string()) or text.null_count:
        return None
    ends = pc.min_max(text).as_py()
    if not "1900" <= ends["min"] <= ends["max"] < "2200":
        return None
    has_zone = re.search(r":.*[-+Z]", ends["min"])
    with suppress(pa.ArrowInvalid):
        return np.asarray(text.cast(pa.timestamp("ns", "UTC" if has_zone else None)).cast(pa.int64()))
    return None


def _from_counts(text: pd.Series, refuse: Refuse, time_format: str | None, stated_unit: str | None) -> np.ndarray:
    """Return counts of one of the `UNITS` since 1970 as instants."""
    digits = pa.array(text.str.replace(",", ".", regex=False).array)
    counts = np.asarray(digits.cast(pa.float64()))
    unit = UNITS[time_format] if time_format in UNITS else _unit_of(counts, text, refuse, stated_unit)
    is_inside = (counts >= _EARLIEST.value / unit) & (counts <= _LATEST.value / unit)
    if not is_inside.all():
        raise refuse(int(np.argmin(is_inside)), _NOT_A_TIME)
    with suppress(pa.ArrowInvalid):
        return np.asarray(digits.cast(pa.int64())) * unit
    # Below a microsecond, float64 holds only noise, which would put samples just after their rows. Fractions of
    # minutes, hours and days are rounded when they are written, too.
    finest = 10**6 if unit > UNITS["s"] else 1000
    fraction, whole = np.modf(counts)
    return whole.astype(np.int64) * unit + np.rint(fraction * unit / finest).astype(np.int64) * finest


def _unit_of(counts: np.ndarray, text: pd.Series, refuse: Refuse, stated_unit: str | None) -> int:
    """Return the nanoseconds in the unit that puts the middle count between 1973 and 2200, or in the stated one."""
    key = f"for a mission's files set mission.time_format to a unit ({', '.join(UNITS)}) or a pattern like %Y%m%d"
    if text.str.fullmatch(_RUN_TOGETHER).all():
        raise refuse(0, f"could be a date or a count since 1970; {EXAMPLE}, or {key}")
    middle = np.median(counts)
    for unit in _EPOCH_UNITS.values():
        if _EARLIEST_EPOCH / unit <= middle <= _LATEST.value / unit:
            return unit
    if stated_unit:
        return UNITS[stated_unit]
    raise refuse(0, f"is not a time that shows its unit and origin; {EXAMPLE}, or {key}")


def instant(value: object, key: str) -> int:
    """Return the value of the setting `key` as an instant."""
    return _instant_of_text(value, key) if isinstance(value, str) else _instant(value, key)


def instant_like_files(value: object, key: str, time_format: str | None) -> int:
    """Return a setting as an instant. It is written in any usual way, or as `time_format` says of the files' times."""
    if time_format not in UNITS or not re.fullmatch(COUNT, str(value)):
        with suppress(EsabenchError):
            return instant(value, key)
    return _instant(value, key, time_format)


def last_instant(value: object, key: str) -> int:
    """Return the end of a span. As in pandas, a day that is written as text lasts to its end; so does a month."""
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d(-\d\d)?", value):
        with suppress(ValueError):
            return int((pd.Period(value) + 1).start_time.as_unit("ns").value) - 1
    return instant(value, key)


@lru_cache(maxsize=4096)
def _instant_of_text(text: str, key: str) -> int:
    """Parse an instant, with a cache: every job reads its mission's dates, and each can take milliseconds."""
    if re.fullmatch(r"(19|20|21)\d\d-\d\d-\d\d(T\d\d:\d\d:\d\d)?", text):
        with suppress(ValueError):
            return int(pd.Timestamp(text).as_unit("ns").value)
    return _instant(text, key)


def _instant(value: object, key: str, time_format: str | None = None) -> int:
    def refuse(_: int, why: str) -> EsabenchError:
        return EsabenchError(f"{key}: '{value}' {why}.")

    return int(parse_times(pd.Series([value]), refuse, time_format)[0])


def span(value: object, key: str) -> int:
    """Return the value of the setting `key` as a duration. A bare number is refused, since it names no unit."""
    if isinstance(value, str):
        value = re.sub(r"(?<=\d)d\b", "D", value)  # pandas is giving up the small d for days.
    with suppress(ValueError, OverflowError):
        if re.search(r"[a-zA-Z:]|^0$", str(value)) and pd.Timedelta(value) >= pd.Timedelta(0):
            return int(pd.Timedelta(value).as_unit("ns").value)
    raise EsabenchError(f"{key}: '{value}' is not a duration; write it like 30s, 5min or 1h.")


def iso(nanoseconds: int) -> str:
    """Return an instant as ISO 8601 text."""
    return str(pd.Timestamp(int(nanoseconds)).isoformat())
