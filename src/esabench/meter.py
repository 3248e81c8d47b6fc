"""A stage's time and peak memory."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_STATUS = Path("/proc/self/status")


@dataclass
class StageCost:
    seconds: float = 0.0
    peak_memory: int | None = None
    """In bytes. None where the system does not tell."""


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
    began = time.perf_counter()
    try:
        yield cost
    finally:
        done.set()
        sampler.join()
        cost.seconds = round(time.perf_counter() - began, 3)
