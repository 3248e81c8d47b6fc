"""How far beyond an instant a run read to decide whether an alarm covers it."""

from dataclasses import dataclass

from esabench.console import duration
from esabench.post.processing import PostProcessing
from esabench.store.runs import Run


@dataclass(frozen=True)
class LookAhead:
    rows: int | None
    """What the model and the threshold declare. None if either does not, or if the alarms were made elsewhere."""
    period_seconds: float = 0.0
    post_seconds: float = 0.0
    """How long post-processing waits before it decides."""
    lead_seconds: float = 0.0

    @classmethod
    def of(cls, rows: int | None, period: int, post: PostProcessing) -> "LookAhead":
        return cls(rows, period / 1e9, post.delay / 1e9, post.lead / 1e9)

    @classmethod
    def of_run(cls, run: Run) -> "LookAhead":
        if "look_ahead" in run.record:
            return cls(**run.record["look_ahead"])
        return cls(None, post_seconds=run.record.get("post_delay_seconds", 0.0))

    @property
    def seconds(self) -> float | None:
        """All of it, or None if the detector's part is unknown."""
        if self.rows is None:
            return None
        return self.rows * self.period_seconds + self.post_seconds + self.lead_seconds

    def __str__(self) -> str:
        parts = []
        if self.rows is None:
            parts.append("unknown")
        elif self.rows:
            parts.append(f"{self.rows:,} rows" if self.rows > 1 else "1 row")
        if self.post_seconds:
            parts.append(_short(self.post_seconds))
        if self.lead_seconds:
            parts.append(f"{_short(self.lead_seconds)} lead")
        return " + ".join(parts) or "none"


def _short(seconds: float) -> str:
    return f"{seconds:g} s" if seconds < 1 else duration(seconds).replace(".0 ", " ")
