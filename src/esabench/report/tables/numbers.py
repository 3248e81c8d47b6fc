"""The formats in which tables show numbers."""

from collections.abc import Callable
from dataclasses import dataclass

from esabench.console import duration

UNDEFINED = "-"


def number(value: float | None, decimals: int = 3) -> str:
    """Return a metric as the paper prints it: a positive value that would round to 0 becomes a bound, as in <0.001."""
    if value is None:
        return UNDEFINED
    text = f"{value:.{decimals}f}"
    return f"<{10**-decimals:.{decimals}f}" if value > 0 and float(text) == 0 else text


def count(value: float | None) -> str:
    """Return a count, or its mean over seeds, as text."""
    return UNDEFINED if value is None else f"{value:,.1f}".removesuffix(".0")


def delay(seconds: float) -> str:
    """Return a delay as text, with a minus sign if it is a lead."""
    return ("-" if seconds < 0 else "") + duration(abs(seconds))


def interval(low: float, high: float) -> str:
    return f"[{low:z.3f}, {high:z.3f}]"


@dataclass(frozen=True)
class Format:
    text: Callable[..., str]
    """Turns a cell's values into its text."""
    headers: tuple[str, ...] = ("{}",)
    """The CSV header of each value, in which {} stands for the column's name."""
    is_numeric: bool = True
    """Whether the column is aligned to the right."""
    decimals: int = 3
    """Those of a spread over seeds."""


def rounded(decimals: int) -> Format:
    return Format(lambda value: number(value, decimals), decimals=decimals)


TEXT = Format(str, is_numeric=False)
SCORE = rounded(3)
COUNT = Format(count, decimals=1)
WHOLE = Format("{:.0f}".format)
SIGNED = Format("{:+.3f}".format)
DEVIATION = Format("{:.3f}".format)
INTERVAL = Format(interval, ("{} low", "{} high"))
DELAY = Format(delay, ("{} (s)",), is_numeric=False)
