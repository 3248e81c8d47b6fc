"""Telemetry and scores whose rows from some cut on are replaced, for the probe of look-ahead."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from esabench.data.mission.samples import Samples
from esabench.data.telemetry import Telemetry

Limits = tuple[float, float]


def limits_of(values: np.ndarray) -> Limits:
    """Return the least and the largest finite value."""
    is_finite = np.isfinite(values)
    finite = values if is_finite.all() else values[is_finite]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def width_of(limits: Limits) -> float:
    """Return the distance between two limits, or a stand-in if they are equal."""
    return limits[1] - limits[0] or abs(limits[1]) or 1.0


def _noise(shape: int | tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(0).uniform(1, 2, shape)


@dataclass(frozen=True)
class Change:
    cut: int
    """The first row that changes."""
    upwards: bool
    size: float | None
    """How far the new values lie beyond the series' limits, in widths of them.

    With 0 they are the limit itself, and with None the median of the earlier values.
    """

    def applied(
        self, values: np.ndarray, limits: Limits, first: int | None = None, noise: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a copy in which the values from `first` on, by default from the cut, are replaced.

        Series of one length get the same `noise`, so a caller that has many may draw it once.
        """
        changed, first = values.copy(), self.cut if first is None else first
        past, future = changed[:first], changed[first:]
        if self.size is None:
            future[:] = np.median(past, axis=0) if len(past) else limits[0]
            return changed
        beyond = self.size * width_of(limits) * (_noise(future.shape) if noise is None else noise)
        future[:] = limits[1] + beyond if self.upwards else limits[0] - beyond
        return changed


class ChangingTelemetry:
    """The first rows of some test telemetry, with another future on demand: on the grid and between its rows."""

    def __init__(self, test: Telemetry, rows: int) -> None:
        self._part = test[:rows]
        self._limits = {name: limits_of(test.column(name)) for name in test.columns if name not in test.telecommands}
        self._samples = cache(self._read_samples)

    def with_change(self, change: Change | None) -> Telemetry:
        part = self._part
        if change is None:
            return part
        noise = _noise(max(len(part) - change.cut, 0))
        columns = {name: self._column(change, name, noise) for name in part.columns}
        raw, executions = partial(self._raw, change), partial(self._executions, change)
        return Telemetry(part.grid, columns, part.targets, part.telecommands, raw=raw, executions=executions)

    def _last_known_time(self, change: Change) -> int:
        return self._part.grid.start + (change.cut - 1) * self._part.grid.period

    def _column(self, change: Change, name: str, noise: np.ndarray) -> np.ndarray:
        values = self._part.column(name)
        if name in self._limits:
            return change.applied(values, self._limits[name], noise=noise)
        return np.concatenate([values[: change.cut], np.full(len(values) - change.cut, change.upwards, values.dtype)])

    def _read_samples(self, name: str) -> Samples:
        samples = self._part.raw(name)
        return Samples(samples.times.copy(), samples.values.copy())  # A view would hold on to the whole channel.

    def _raw(self, change: Change, name: str) -> Samples:
        """A change downwards also opens a gap after the cut, which moves a detector that reads the samples' times."""
        samples = self._samples(name)
        first = int(np.searchsorted(samples.times, self._last_known_time(change), "right"))
        values = change.applied(samples.values, self._limits[name], first)
        gap = slice(first, first if change.upwards else (first + len(values)) // 2)
        return Samples(np.delete(samples.times, gap), np.delete(values, gap))

    def _executions(self, change: Change, name: str) -> np.ndarray:
        """After the cut, a telecommand is executed on every row or on none."""
        times = self._part.executions(name)
        known = times[times <= self._last_known_time(change)]
        return np.append(known, self._part.grid.times()[change.cut :]) if change.upwards else known
