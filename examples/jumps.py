"""A detector in NumPy: esabench run --config-dir examples detector=jumps"""

import numpy as np

import esabench


class Jumps:
    """Each target's change over `lag` rows, in standard deviations of that change on nominal rows."""

    def __init__(self, lag: int = 1) -> None:
        self.lag = lag

    def fit(self, train: esabench.Telemetry) -> None:
        spread = np.nanstd(self.changes(train)[~train.labelled()], axis=0)
        self.scale = np.where(spread > 0, spread, 1)

    def score(self, test: esabench.Telemetry) -> np.ndarray:
        return np.abs(self.changes(test)) / self.scale

    def changes(self, data: esabench.Telemetry) -> np.ndarray:
        values = data.block(data.targets).T
        changes = np.full(values.shape, np.nan, np.float32)
        changes[self.lag :] = values[self.lag :] - values[: -self.lag]
        return changes
