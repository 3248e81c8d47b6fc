"""A base for rules that hold a statistic of each channel's raw samples against its nominal range.

After Brancato et al. (doi:10.1016/j.ast.2026.113957), whose fence is Q99.9 + 1.5 (Q99.9 - Q0.1).
"""

import numpy as np

from esabench.console import progress
from esabench.data.mission.samples import Samples
from esabench.data.telemetry import Telemetry
from esabench.threads import MOST_READERS, thread_map

_FENCE = 1.5
_MOST_MOVES = 0.1  # A statistic that changes at a smaller share of its steps rarely moves.


class Fenced:
    """A score is how far the statistic lies beyond Q0.1 to Q99.9, in widths of that range. The fence is at 1.5.

    With `off_grid`, an alarm starts at the time of the sample that raised it, and not at the next row.
    """

    rows_read_ahead = 0

    def __init__(self, off_grid: bool = False) -> None:
        self.off_grid = off_grid

    def nominal(self, name: str, samples: Samples) -> np.ndarray:
        """Return the statistic's values on unlabelled training samples."""
        raise NotImplementedError

    def excess(self, samples: Samples, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the times at which the statistic becomes known, and how far it then lies beyond the range."""
        raise NotImplementedError

    def for_channel(self, name: str) -> "Fenced":
        """Return the rule that gives a channel's excess. It is this one, unless training adapted its settings."""
        return self

    def fit(self, train: Telemetry) -> None:
        def limits(name: str) -> np.ndarray:
            return _nominal_range(self.nominal(name, train.raw(name)).astype(np.float64))

        self._limits = {}
        with progress("Fitting", len(train.targets)) as task:
            for name, own in zip(train.targets, thread_map(limits, train.targets, MOST_READERS)):
                self._limits[name] = own
                task.advance()

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.empty((len(test), len(test.targets)), np.float32, order="F")

        def fill(position: int) -> None:
            scores[:, position] = test.to_grid(*self._sample_scores(test, test.targets[position]))

        with progress("Scoring", len(test.targets)) as task:
            for _ in thread_map(fill, range(len(test.targets)), MOST_READERS):
                task.advance()
        return scores

    def sample_scores(self, test: Telemetry, channel: str) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the times and scores of a channel's samples, or None if alarms are to stay on the grid."""
        if not self.off_grid:
            return None
        times, scores = self._sample_scores(test, channel)
        return times, scores.astype(np.float32)

    def _sample_scores(self, test: Telemetry, channel: str) -> tuple[np.ndarray, np.ndarray]:
        low, high = self._limits[channel]
        times, excess = self.for_channel(channel).excess(test.raw(channel), low, high)
        # A range of no width makes any excess a large score, and none a score of 0.
        return times, np.clip(excess / (high - low or 1e-30), -1e30, 1e30)


def _nominal_range(values: np.ndarray) -> np.ndarray:
    """Return Q0.1 and Q99.9 of a statistic's training values.

    The quantiles of a statistic that rarely moves can leave out every move. If the fence would then flag the training
    values themselves, their least and greatest come back instead.
    """
    low, high = np.quantile(values, [0.001, 0.999])
    least, greatest = values.min(), values.max()
    crosses_the_fence = max(low - least, greatest - high) > _FENCE * (high - low)
    if crosses_the_fence:
        moves = np.count_nonzero(values[1:] != values[:-1])
        if moves < _MOST_MOVES * len(values):
            return np.array([least, greatest])
    return np.array([low, high])
