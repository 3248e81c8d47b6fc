"""Robust limits: a raw value far outside its channel's nominal range."""

import numpy as np
from numba import njit

from esabench.data.mission.samples import Samples
from esabench.detectors.fences import Fenced
from esabench.errors import require


class RobustLimits(Fenced):
    """Scores how far each raw sample lies outside its channel's nominal range. Fenced explains `off_grid`.

    Examples
    --------
    >>> esabench.run("robust_limits", "mission=demo", "+detector.model.off_grid=true")
    """

    rows_of_history = 0

    def nominal(self, name: str, samples: Samples) -> np.ndarray:
        values = samples.values[samples.codes == 0]
        require(len(values), f"'{name}' has no unlabelled training sample; leave it out or train on more data.")
        return values

    def excess(self, samples: Samples, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        return samples.times, _excess(samples.values, low, high)


@njit(cache=True, nogil=True)
def _excess(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.maximum(values - high, low - values)
