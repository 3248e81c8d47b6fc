"""A level that flags as large a share of the training rows as is labelled."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require


class Contamination:
    """Flags scores above the training rows' percentile 100 (1 - c). A row of several scores counts as its largest.

    c is `share` if given, else the share of training rows with a label on any target; where there is
    none it is `unlabelled_share`, and 0 puts the level at the largest training score.
    """

    def __init__(self, share: float | None = None, unlabelled_share: float = 0.0) -> None:
        require(0 <= (share or 0) <= 1 and 0 <= unlabelled_share <= 1, "A contamination share lies from 0 to 1.")
        self.share, self.unlabelled_share = share, unlabelled_share

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        if self.share is not None:
            share = self.share
        else:
            share = train.labelled().mean()
            if share == 0:
                share = self.unlabelled_share
        scores = training_scores if training_scores.ndim == 1 else np.fmax.reduce(training_scores, axis=1)
        largest = np.finfo(np.float64).max / 4  # Interpolating with an infinite score would give NaN.
        scored = scores[~np.isnan(scores)].astype(np.float64).clip(-largest, largest)
        self.level = np.percentile(scored, 100 * (1 - share), overwrite_input=True)

    def flags(self, scores: np.ndarray, test: Telemetry) -> np.ndarray:
        return scores > self.level
