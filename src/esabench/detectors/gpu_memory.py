"""Fitting work into a GPU's memory."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from esabench.errors import is_gpu_full

Result = TypeVar("Result")


def free_bytes(device: str) -> int:
    """Return what the card has free, with what torch holds in reserve for this process."""
    import torch

    in_reserve = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + in_reserve


def size_that_fits(most: int, bytes_each: int, device: str) -> int:
    """Return `most`, halved until that many items take at most half of a GPU's free memory.

    Halving keeps the size, and with it the order of floating-point sums, the same while the free memory wavers.
    """
    if device == "cpu":
        return most
    size, room = most, free_bytes(device) // 2
    while size > 1 and size * bytes_each > room:
        size //= 2
    return size


def in_pieces(count: int, size: int, work: Callable[[slice], Result]) -> Iterator[tuple[slice, Result]]:
    """Yield each piece of range(count) with what `work` returns for it. If the GPU fills up, the pieces are halved.

    So `work` must give each item the same result in a piece of any size.
    """
    start = 0
    while start < count:
        piece = slice(start, min(start + size, count))
        try:
            result = work(piece)
        except RuntimeError as error:
            if not is_gpu_full(error) or piece.stop - piece.start == 1:
                raise
            size = (piece.stop - piece.start) // 2
            continue
        yield piece, result
        start = piece.stop
