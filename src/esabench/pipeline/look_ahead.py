"""How far beyond an instant a run read to decide whether an alarm covers it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from esabench.console import duration
from esabench.data.resample import Grid
from esabench.pipeline.snapshot import is_built_in
from esabench.post.processing import PostProcessing
from esabench.store.runs import Run

_DYNAMIC_UNDERSTATED_BY = 2100 - 70


@dataclass(frozen=True)
class LookAhead:
    rows: int | None
    """What the model and the threshold read. None if the probe could not tell, or if the alarms were made elsewhere."""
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

    @classmethod
    def of_run(cls, run: Run) -> "LookAhead":
        if "look_ahead" in run.record:
            stored = cls(**run.record["look_ahead"])
            is_probed = "reads_all" in run.record["look_ahead"]
            return stored if is_probed else replace(stored, rows=_credible_rows(stored.rows, run))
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
        elif self.reads_all:
            parts.append("all later rows")
        elif self.rows:
            parts.append(f"{self.rows:,} rows" if self.rows > 1 else "1 row")
        if self.post_seconds:
            parts.append(_short(self.post_seconds))
        if self.lead_seconds:
            parts.append(f"{_short(self.lead_seconds)} lead")
        return " + ".join(parts) or "none"


def _credible_rows(declared: int | None, run: Run) -> int | None:
    """Return what can be believed of a run that was stored with no probe: the word of esabench's unedited code."""
    targets = list(_targets_in(run.config["detector"]))
    is_edited = any(str(state).startswith("edited") for state in run.record["code"].values())
    if declared is None or is_edited or not all(is_built_in(target.rpartition(".")[0]) for target in targets):
        return None
    return declared + _DYNAMIC_UNDERSTATED_BY * any(target.endswith(".Dynamic") for target in targets)


def _targets_in(detector: Mapping[str, Any]) -> Iterator[str]:
    """Yield the class paths of a detector's model and threshold, and of those of its members."""
    for role in ("model", "threshold"):
        yield str(detector[role].get("_target_") or detector[role].get("object"))
    for member in detector["model"].get("members") or []:
        yield from _targets_in(member) if isinstance(member, Mapping) and "model" in member else ["unknown"]


def _short(seconds: float) -> str:
    return f"{seconds:g} s" if seconds < 1 else duration(seconds).replace(".0 ", " ")
