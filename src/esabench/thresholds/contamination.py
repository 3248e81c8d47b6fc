"""A level that flags as large a share of the training rows as is labelled."""

import numpy as np

from esabench.console import warn
from esabench.data.telemetry import Telemetry
from esabench.errors import require

_SHARE_WITHOUT_LABELS = 0.001


class Contamination:
    """Flags scores above the training rows' percentile 100 (1 - c). A row of several scores counts as its largest.

    A share of 0 puts the level at the largest training score.

    Parameters
    ----------
    share
        The share c. By default it is the share of training rows with a label on any target.
    unlabelled_share
        The share c if no training row has a label. Its default comes with a warning.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo", threshold=esabench.thresholds.Contamination(0.01))
    """

    rows_read_ahead = rows_of_history = 0

    def __init__(self, share: float | None = None, unlabelled_share: float = _SHARE_WITHOUT_LABELS) -> None:
        require(0 <= (share or 0) <= 1 and 0 <= unlabelled_share <= 1, "A contamination share lies from 0 to 1.")
        self.share, self.unlabelled_share = share, unlabelled_share

    def fit(self, train: Telemetry, training_scores: np.ndarray) -> None:
        share = self._share_for(train)
        scores = training_scores if training_scores.ndim == 1 else np.fmax.reduce(training_scores, axis=1)
        largest = np.finfo(np.float64).max / 4  # Interpolating with an infinite score would give NaN.
        scored = scores[~np.isnan(scores)].astype(np.float64).clip(-largest, largest)
        self.level = np.percentile(scored, 100 * (1 - share), overwrite_input=True)

    def _share_for(self, train: Telemetry) -> float:
        if self.share is not None:
            return self.share
        labelled = float(train.labelled().mean())
        if labelled > 0:
            return labelled
        if self.unlabelled_share == _SHARE_WITHOUT_LABELS:
            warn(
                f"No training row is labelled, so the contamination threshold flags the top {self.unlabelled_share:.1%}"
                " of training scores; set detector.threshold.share, or choose another with threshold=calibrated."
            )
        return self.unlabelled_share

    def alarm_levels(self) -> float:
        return float(self.level)

    def flags(self, scores: np.ndarray, test: Telemetry) -> np.ndarray:
        return scores > self.level
