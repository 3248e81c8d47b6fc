"""Threads for work that releases the GIL: zlib, NumPy and our compiled loops."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_READERS = 4  # Each holds a whole channel, about 0.6 GB on Mission1.


def thread_count() -> int:
    """Return how many cores this process may use. OMP_NUM_THREADS caps them, as it does for torch and BLAS."""
    from joblib import cpu_count

    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(cap)) if cap.isdigit() else cpu_count()


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], most: int = 1024) -> Iterator[Result]:
    """Yield what `map` would, computed on at most `most` threads. An error or Ctrl-C drops items not yet begun."""
    items = list(items)
    if len(items) == 1:  # Starting a thread would take longer than the work on a small series.
        yield function(items[0])
        return
    pool = ThreadPoolExecutor(min(most, thread_count()))
    try:
        yield from pool.map(function, items)
    finally:
        pool.shutdown(cancel_futures=True)
