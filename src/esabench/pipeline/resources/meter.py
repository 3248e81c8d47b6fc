"""A stage's time and peak memory."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_STATUS = Path("/proc/self/status")


def anonymous_memory() -> int | None:
    """In bytes, on Linux. It leaves out mapped cache files, which workers share and the system can drop."""
    found = _STATUS.exists() and re.search(rb"RssAnon:\s*(\d+)", _STATUS.read_bytes())
    return int(found[1]) * 1024 if found else None


@contextmanager
def measured(stages: dict[str, Any], stage: str) -> Iterator[None]:
    done, peak = threading.Event(), anonymous_memory()

    def sample() -> None:
        nonlocal peak
        while peak is not None and not done.wait(0.02):
            peak = max(peak, anonymous_memory() or 0)

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    began = time.perf_counter()
    try:
        yield
    finally:
        done.set()
        sampler.join()
        stages[stage] = {"seconds": round(time.perf_counter() - began, 3), "peak_memory": peak}
