"""A base for rules that hold a statistic of each channel's raw samples against its nominal range.

After Brancato et al. (doi:10.1016/j.ast.2026.113957), whose fence is Q99.9 + 1.5 (Q99.9 - Q0.1).
"""

import numpy as np

from esabench.console import progress
from esabench.data.mission.samples import Samples
from esabench.data.telemetry import Telemetry
from esabench.threads import thread_map

_MOST_READERS = 4  # Each holds a whole channel.


class Fenced:
    """A score is how far the statistic lies beyond Q0.1 to Q99.9, in widths of that range. The fence is at 1.5."""

    def nominal(self, name: str, samples: Samples) -> np.ndarray:
        """Return the statistic's values on unlabelled training samples."""
        raise NotImplementedError

    def excess(self, samples: Samples, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the times at which the statistic becomes known, and how far it then lies beyond the range."""
        raise NotImplementedError

    def fit(self, train: Telemetry) -> None:
        def limits(name: str) -> np.ndarray:
            return np.quantile(self.nominal(name, train.raw(name)).astype(np.float64), [0.001, 0.999])

        self._limits = {}
        with progress("Fitting", len(train.targets)) as task:
            for name, own in zip(train.targets, thread_map(limits, train.targets, _MOST_READERS)):
                self._limits[name] = own
                task.advance()

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.empty((len(test), len(test.targets)), np.float32, order="F")

        def fill(position: int) -> None:
            low, high = self._limits[test.targets[position]]
            times, excess = self.excess(test.raw(test.targets[position]), low, high)
            # A range of no width makes any excess a large score, and none a score of 0.
            scaled = np.clip(excess / (high - low or 1e-30), -1e30, 1e30)
            scores[:, position] = test.to_grid(times, scaled)

        with progress("Scoring", len(test.targets)) as task:
            for _ in thread_map(fill, range(len(test.targets)), _MOST_READERS):
                task.advance()
        return scores
