"""Scoring a long series a piece at a time."""

from collections.abc import Callable

import numpy as np

from esabench.console import progress
from esabench.threads import thread_map

_VALUES_IN_A_CHUNK = {"threads": 1 << 19, "cpu": 1 << 20, "cuda": 1 << 25}


def runs_on_torch(device: str, use_torch: bool | None) -> bool:
    """Compiled loops serve the CPU and torch the GPU, unless `use_torch` says otherwise."""
    return device != "cpu" if use_torch is None else use_torch


def slices(rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def fill_in_chunks(
    scores: np.ndarray, function: Callable[[slice], np.ndarray], width: int, torch_device: str | None
) -> np.ndarray:
    """Set scores[rows] = function(rows) for every chunk, given `width` values of work a row.

    Without a torch device the chunks are shared among threads; torch brings its own.
    """
    size = max(1024, _VALUES_IN_A_CHUNK[(torch_device or "threads").split(":")[0]] // width)
    chunks = slices(len(scores), size)

    def fill(rows: slice) -> None:
        scores[rows] = function(rows)

    with progress("Scoring", len(chunks)) as task:
        for _ in map(fill, chunks) if torch_device else thread_map(fill, chunks):
            task.advance()
    return scores
