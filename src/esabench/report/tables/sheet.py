"""A table as text, which the terminal, the page and the exported files all draw alike."""

import math
import re
from dataclasses import dataclass, field

UNDEFINED = "-"

_NUMERIC = re.compile(r"[-+<=\d.,/ %\[\]*†‡]*")


@dataclass(frozen=True)
class Sheet:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    apart: int | None = None
    """The first of the rows that are set apart from those above."""


def is_numeric(sheet: Sheet, column: int) -> bool:
    return all(_NUMERIC.fullmatch(row[column]) for row in sheet.rows)


def number(value: float | None, decimals: int = 3) -> str:
    """Return a metric as the paper prints it: a positive value that would round to 0 becomes a bound, as in <0.001."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if isinstance(value, int):
        return f"{value:,}"
    text = f"{value:.{decimals}f}"
    if value > 0 and float(text) == 0:
        return f"<{10**-decimals:.{decimals}f}"
    return text


def count(value: float | None) -> str:
    """Return a count, or its mean over seeds, as text."""
    if value is None:
        return UNDEFINED
    return f"{value:,.1f}".removesuffix(".0")


def interval(low: float | None, high: float | None) -> str:
    return UNDEFINED if low is None or high is None else f"[{low:.3f}, {high:.3f}]"
