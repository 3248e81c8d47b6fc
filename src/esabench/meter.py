"""A stage's time and peak memory."""

import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_STATUS = Path("/proc/self/status")
_untimed_seconds = 0.0


@dataclass
class StageCost:
    seconds: float = 0.0
    peak_memory: int | None = None
    """In bytes. None where the system does not tell."""

    @classmethod
    def total(cls, costs: Sequence["StageCost"]) -> "StageCost":
        """Return the cost of stages that ran one after another."""
        return cls(sum(cost.seconds for cost in costs), max(cost.peak_memory or 0 for cost in costs))


def anonymous_memory() -> int | None:
    """Return this process's memory in bytes, without mapped cache files, which the system can drop. None off Linux."""
    if not _STATUS.exists():
        return None
    found = re.search(rb"RssAnon:\s*(\d+)", _STATUS.read_bytes())
    return int(found[1]) * 1024 if found else None


@contextmanager
def measured() -> Iterator[StageCost]:
    """Yield a cost that is complete once the block has ended."""
    done, cost = threading.Event(), StageCost(peak_memory=anonymous_memory())

    def sample() -> None:
        while cost.peak_memory is not None and not done.wait(0.02):
            cost.peak_memory = max(cost.peak_memory, anonymous_memory() or 0)

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    began = _clock()
    try:
        yield cost
    finally:
        done.set()
        sampler.join()
        cost.seconds = round(_clock() - began, 3)


@contextmanager
def untimed() -> Iterator[None]:
    """Leave the block's time out of the stages that are being measured."""
    global _untimed_seconds
    began = _clock()
    try:
        yield
    finally:
        _untimed_seconds = time.perf_counter() - began


def _clock() -> float:
    return time.perf_counter() - _untimed_seconds
