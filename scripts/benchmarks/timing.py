"""Timing, and printing a row of the table."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Options:
    device: str
    real: Path | None
    scratch: Path

    def need_real(self) -> Path:
        if self.real is None:
            raise SystemExit("This study needs --real FOLDER; see docs/performance.md.")
        return self.real


def seconds(*functions: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each function's median time after a warm-up. They take turns, so that a busy spell hits all alike."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(repeats + 1):
        for own, function in zip(times, functions):
            began = time.perf_counter()
            function()
            own.append(time.perf_counter() - began)
    return [median(own[1:]) for own in times]


def faster(work: str, ours: float, baseline: str, theirs: float, target: float) -> None:
    _row(work, ours, baseline, theirs, f"{theirs / ours:.1f} x faster", f"{target:g} x faster", theirs / ours >= target)


def within(work: str, ours: float, baseline: str, theirs: float, target: float) -> None:
    _row(
        work,
        ours,
        baseline,
        theirs,
        f"{ours / theirs:.2f} x the time",
        f"at most {target:g} x",
        ours / theirs <= target,
    )


def _row(work: str, ours: float, baseline: str, theirs: float, ratio: str, target: str, met: bool) -> None:
    print_row(work, f"{ours:.3g} s", f"{baseline}, {theirs:.3g} s", ratio, target, "yes" if met else "NO")


def print_header(*names: str) -> None:
    print(f"\n| {' | '.join(names)} |\n{'|---' * len(names)}|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
