"""A run's look-ahead: how much later data the detector reads before it decides on a row."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from esabench.console import duration
from esabench.data.resample import Grid
from esabench.post.processing import PostProcessing


@dataclass(frozen=True)
class LookAhead:
    rows: int | None = None
    """The later rows that the model and the threshold read. None if unknown, as for imported alarms."""
    period_seconds: float = 0.0
    post_seconds: float = 0.0
    """How long post-processing waits before it decides."""
    lead_seconds: float = 0.0
    reads_all: bool = False
    """Whether `rows` is the whole test set."""

    @classmethod
    def of(cls, rows: int | None, test: Grid, post: PostProcessing) -> "LookAhead":
        reads_all = rows is not None and rows >= test.rows
        return cls(test.rows if reads_all else rows, test.period / 1e9, post.delay / 1e9, post.lead / 1e9, reads_all)

    @property
    def seconds(self) -> float | None:
        """The total look-ahead, or None if `rows` is unknown."""
        if self.rows is None:
            return None
        return self.rows * self.period_seconds + self.post_seconds + self.lead_seconds

    def __str__(self) -> str:
        parts = []
        if self.rows is None:
            parts.append("unknown")
        elif self.reads_all:
            parts.append("all later rows")
        elif self.rows:
            parts.append(f"{self.rows:,} rows" if self.rows > 1 else "1 row")
        if self.post_seconds:
            parts.append(_short(self.post_seconds))
        if self.lead_seconds:
            parts.append(f"{_short(self.lead_seconds)} lead")
        return " + ".join(parts) or "none"


def longest(look_aheads: Iterable[LookAhead]) -> LookAhead:
    """Return the longest. An unknown one counts as the longest, and so stands for none at all too."""
    return max(look_aheads, key=lambda each: math.inf if each.seconds is None else each.seconds, default=LookAhead())


def _short(seconds: float) -> str:
    return f"{seconds:g} s" if seconds < 1 else duration(seconds).replace(".0 ", " ")
