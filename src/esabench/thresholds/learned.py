"""What the thresholds share that learn their levels from the scores of nominal training rows."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require

_LARGEST = 1e150  # An infinite score counts as this, whose square is still finite.


class LearnedLevels:
    """Flags scores above `levels`: one number, or one for each target."""

    rows_read_ahead = rows_of_history = 0
    levels: np.ndarray

    def alarm_levels(self) -> np.ndarray:
        return self.levels

    def flags(self, scores: np.ndarray, test: Telemetry) -> np.ndarray:
        return scores > self.levels


def nominal_scores(train: Telemetry, scores: np.ndarray, target: str | None) -> np.ndarray:
    """Return one target's scores on the rows where it has no label and has a score.

    With no target, return each row's largest score, on the rows with no label at all.
    """
    if target is None:
        own = scores if scores.ndim == 1 else np.fmax.reduce(scores, axis=1)
        is_nominal = ~train.labelled()
    else:
        own = scores[:, train.targets.index(target)]
        is_nominal = train.codes(target) == 0
    kept = own[is_nominal & ~np.isnan(own)].astype(np.float64).clip(-_LARGEST, _LARGEST)
    whose = f" of '{target}'" if target else ""
    require(len(kept), f"No unlabelled training row{whose} has a score to set the threshold by; train on more rows.")
    return kept


def targets_with_scores(train: Telemetry, scores: np.ndarray) -> list[str] | list[None]:
    """Return the targets if each has a score of its own, and otherwise [None]."""
    return [None] if scores.ndim == 1 else train.targets
