"""Scoring a long series a piece at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from esabench.console import progress
from esabench.detectors.gpu_memory import in_pieces, size_that_fits
from esabench.threads import thread_map

_VALUES_IN_A_CHUNK = {"threads": 1 << 19, "cpu": 1 << 20, "cuda": 1 << 25}
_BYTES_FOR_A_VALUE = 40  # The forest's walk, which needs most, holds five 64-bit tensors at once.


def runs_on_torch(device: str, use_torch: bool | None) -> bool:
    """Compiled loops serve the CPU and torch the GPU, unless `use_torch` says otherwise."""
    return device != "cpu" if use_torch is None else use_torch


def kind_of(device: str) -> str:
    """Return `cpu` or `cuda`."""
    return device.partition(":")[0]


def slices(rows: int, size: int) -> list[slice]:
    """Return range(rows) cut into slices of `size`; the last may be shorter."""
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def rows_in_a_chunk(width: int, device: str) -> int:
    """Return how many rows torch should work on at once, given `width` values of work a row."""
    most = max(1024, _VALUES_IN_A_CHUNK[kind_of(device)] // width)
    return size_that_fits(most, width * _BYTES_FOR_A_VALUE, device)


def fill_in_chunks(
    scores: np.ndarray, function: Callable[[slice], np.ndarray], width: int, torch_device: str | None
) -> np.ndarray:
    """Set scores[rows] = function(rows) for every chunk, given `width` values of work a row, and return `scores`.

    Without a torch device the chunks are shared among threads; torch brings its own.
    """

    def fill(rows: slice) -> slice:
        scores[rows] = function(rows)
        return rows

    filled: Iterator[slice]
    if torch_device:
        filled = (rows for rows, _ in in_pieces(len(scores), rows_in_a_chunk(width, torch_device), fill))
    else:
        size = max(1024, _VALUES_IN_A_CHUNK["threads"] // width)
        filled = thread_map(fill, slices(len(scores), size))
    with progress("Scoring", len(scores)) as task:
        for rows in filled:
            task.advance(rows.stop - rows.start)
    return scores
