"""A level given in advance."""

import numpy as np

from esabench.data.telemetry import Telemetry


class Fixed:
    """A level that is given in advance.

    Parameters
    ----------
    level
        Scores above this are flagged.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo", threshold=esabench.thresholds.Fixed(4))
    """

    uses_training_scores = False
    rows_read_ahead = rows_of_history = 0

    def __init__(self, level: float) -> None:
        self.level = level

    def fit(self, train: Telemetry, training_scores: np.ndarray | None) -> None:
        """There is nothing to learn."""

    def alarm_levels(self) -> float:
        return self.level

    def flags(self, scores: np.ndarray, test: Telemetry) -> np.ndarray:
        return scores > np.float64(self.level)
