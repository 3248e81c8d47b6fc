"""A level that flags as large a share of the training rows as is labelled."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require


class Contamination:
    """Flags scores above the training scores' percentile 100 (1 - c), taken for each column of scores.

    c is `share` if given, else the share of training rows with a label on any target; where there is
    none it is `unlabelled_share`, and 0 puts the level at the largest training score.
    """

    def __init__(self, share: float | None = None, unlabelled_share: float = 0.0) -> None:
        require(0 <= (share or 0) <= 1 and 0 <= unlabelled_share <= 1, "A contamination share lies from 0 to 1.")
        self.share, self.unlabelled_share = share, unlabelled_share

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        share = (train.labelled().mean() or self.unlabelled_share) if self.share is None else self.share
        columns = training_scores.reshape(len(training_scores), -1).T
        self.level = np.array([_percentile(column, 100 * (1 - share)) for column in columns])

    def flags(self, scores: np.ndarray, test: Telemetry) -> np.ndarray:
        return scores > self.level


def _percentile(scores: np.ndarray, percent: float) -> float:
    largest = np.finfo(np.float64).max / 4  # Interpolating with an infinite score would give NaN.
    scored = scores[~np.isnan(scores)].astype(np.float64).clip(-largest, largest)
    require(len(scored), "The model scored no training row, so no level can be set; train on more rows.")
    return float(np.percentile(scored, percent, overwrite_input=True))
