"""Which channels have most to do with an event or an alarm, so that a figure shows those."""

from collections.abc import Sequence

import numpy as np

from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry

_SAMPLED_ROWS = 2000


class SuspectChannels:
    """Pass `scores` only if they have a column for each target, and the columns are on one scale."""

    def __init__(self, test: Telemetry, alarms: Alarms, scores: np.ndarray | None) -> None:
        self._test, self._alarms, self._scores = test, alarms, scores
        self._mean_and_std: dict[str, tuple[float, float]] = {}

    def alarmed(self, channels: Sequence[str], start: int, end: int) -> list[str]:
        """Return those of the channels that have an alarm in the span, the highest score or farthest value first."""
        rows = self._rows(start, end)
        found = [name for name in channels if self._alarms.on(name).meets(start, end + 1)]
        measure = self._distance if self._scores is None else self._largest_score
        return sorted(found, key=lambda name: measure(name, rows), reverse=True)

    def in_order(self, channels: Sequence[str], start: int, end: int) -> list[str]:
        """Return the alarmed channels, and then the others, with those that stray farthest in the span first."""
        alarmed, rows = self.alarmed(channels, start, end), self._rows(start, end)
        others = [name for name in channels if name not in alarmed]
        return alarmed + sorted(others, key=lambda name: self._distance(name, rows), reverse=True)

    def _rows(self, start: int, end: int) -> slice:
        grid = self._test.grid
        return slice(min(max(grid.row_until(start), 0), grid.rows - 1), max(grid.row_from(end), 0) + 1)

    def _largest_score(self, name: str, rows: slice) -> float:
        assert self._scores is not None
        largest = np.fmax.reduce(self._scores[rows, self._test.targets.index(name)])
        return -np.inf if np.isnan(largest) else float(largest)

    def _distance(self, name: str, rows: slice) -> float:
        """Return how far the channel strays from its mean in these rows, in its standard deviations."""
        column = self._test.column(name)
        if name not in self._mean_and_std:
            sample = column[:: len(column) // _SAMPLED_ROWS + 1].astype(np.float64)
            self._mean_and_std[name] = sample.mean(), sample.std() or 1.0
        mean, spread = self._mean_and_std[name]
        return max(float(column[rows].max()) - mean, mean - float(column[rows].min())) / spread
