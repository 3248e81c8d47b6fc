"""Sorted sets of int64 intervals."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Intervals:
    """Disjoint half-open intervals [start, end) in ascending order. `of` makes them from any others."""

    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, starts: ArrayLike = (), ends: ArrayLike = (), gap: int = 0) -> "Intervals":
        """Return the union of intervals. Those that touch, or lie at most `gap` apart, merge."""
        # A union depends only on how many intervals are open at each instant, so the two ends sort apart.
        first, last = np.sort(np.asarray(starts, np.int64)), np.sort(np.asarray(ends, np.int64))
        breaks = np.ones(len(first) + 1, bool)
        reaches = last[:-1] + gap if gap else last[:-1]
        np.greater(first[1:], reaches, out=breaks[1:-1])
        return cls(first[breaks[:-1]], last[breaks[1:]])

    @classmethod
    def union(cls, sets: Iterable["Intervals"]) -> "Intervals":
        parts = list(sets)
        if not parts:
            return cls.of()
        if len(parts) == 1:
            return parts[0]
        starts = np.concatenate([part.starts for part in parts])
        ends = np.concatenate([part.ends for part in parts])
        return cls.of(starts, ends)

    @classmethod
    def from_flags(cls, flags: np.ndarray) -> "Intervals":
        """Return the runs of non-zero entries in a vector, as positions."""
        return runs_by_column(flags[:, None])[0]

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: slice | np.ndarray) -> "Intervals":
        return Intervals(self.starts[index], self.ends[index])

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def total(self) -> int:
        """Return the sum of the lengths."""
        return int(self.lengths.sum())

    def overlapping(self, starts: ArrayLike, ends: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each query [start, end), the positions first <= i < stop of the intervals that it meets."""
        return np.searchsorted(self.ends, starts, "right"), np.searchsorted(self.starts, ends, "left")

    def meets(self, starts: ArrayLike, ends: ArrayLike) -> np.ndarray:
        """Return, for each query [start, end), whether it meets any interval."""
        first, stop = self.overlapping(starts, ends)
        return stop > first

    def pairs(self, other: "Intervals") -> tuple[np.ndarray, np.ndarray]:
        """Return the positions here and in `other` of every two intervals that meet; cheapest if `other` is small."""
        first, stop = self.overlapping(other.starts, other.ends)
        return Intervals(first, stop).positions(), np.repeat(np.arange(len(other)), stop - first)

    def intersection(self, other: "Intervals") -> "Intervals":
        mine, theirs = self.pairs(other)
        starts = np.maximum(self.starts[mine], other.starts[theirs])
        return Intervals(starts, np.minimum(self.ends[mine], other.ends[theirs]))

    def without(self, other: "Intervals") -> "Intervals":
        """Return the parts of this set that `other` does not cover."""
        widest = np.iinfo(np.int64)
        return self.intersection(Intervals(np.append(widest.min, other.ends), np.append(other.starts, widest.max)))

    def clip(self, start: int, end: int) -> "Intervals":
        """Return the parts of this set inside [start, end)."""
        first, stop = self.overlapping(start, end)
        inside = self[int(first) : int(stop)] if start < end else self[:0]
        if not len(inside) or (inside.starts[0] >= start and inside.ends[-1] <= end):
            return inside
        return Intervals(np.maximum(inside.starts, start), np.minimum(inside.ends, end))

    def length_before(self, instants: ArrayLike) -> np.ndarray:
        """Return how much of the set lies before each instant."""
        ended = np.searchsorted(self.ends, instants, "right")
        next_starts = np.append(self.starts, np.iinfo(np.int64).max)[ended]
        partial = np.asarray(instants) - next_starts.clip(None, instants)
        return np.concatenate([[0], np.cumsum(self.lengths)])[ended] + partial

    def positions(self) -> np.ndarray:
        """Return every integer in the set."""
        lengths = self.lengths
        return np.arange(lengths.sum()) + np.repeat(self.ends - np.cumsum(lengths), lengths)

    def to_flags(self, length: int) -> np.ndarray:
        """Return `length` flags, which are true at the positions in the set."""
        steps = np.zeros(length + 1, np.int8)
        inside = self.clip(0, length)
        steps[inside.starts] += 1
        steps[inside.ends] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8).view(bool)


def runs_by_column(flags: np.ndarray) -> list[Intervals]:
    """Return the runs of non-zero entries in each column. The flags are read in their order in memory."""
    flags = flags.astype(bool, copy=False)
    width = flags.shape[1]
    if width > 1 and not flags.flags.c_contiguous:
        return [Intervals.from_flags(column) for column in flags.T]
    if not len(flags):
        return [Intervals.of()] * width
    flat = np.ascontiguousarray(flags).reshape(-1).view(np.uint8)
    changes = _differences(flat[width:], flat[:-width]) + width
    edges = np.concatenate([np.flatnonzero(flags[0]), changes, len(flat) + np.flatnonzero(flags[-1])])
    rows, columns = np.divmod(edges, width)
    column_ends = np.cumsum(np.bincount(columns, minlength=width))
    by_column = np.split(rows[np.argsort(columns, kind="stable")], column_ends[:-1])
    # Within a column, the edges are a start and an end in turn.
    return [Intervals(own[0::2].copy(), own[1::2].copy()) for own in by_column]


@njit(cache=True, nogil=True)
def _differences(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return where two byte vectors differ. Flags seldom change, so whole blocks are ruled out first."""
    block = 512
    counts = np.zeros(len(a) // block + 1, np.int64)
    for i in range(len(counts)):
        x, y = a[i * block : (i + 1) * block], b[i * block : (i + 1) * block]
        count = np.uint16(0)
        for j in range(len(x)):
            count = np.uint16(count + np.uint16(x[j] != y[j]))
        counts[i] = count
    found = np.empty(counts.sum(), np.int64)
    filled = 0
    for i in range(len(counts)):
        if counts[i] == 0:
            continue
        for j in range(i * block, min((i + 1) * block, len(a))):
            if a[j] != b[j]:
                found[filled] = j
                filled += 1
    return found
