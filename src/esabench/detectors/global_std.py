"""GlobalSTD: each channel's distance from its nominal mean, in standard deviations."""

import numpy as np
import torch

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import fill_in_chunks
from esabench.detectors.tensors import standardized


class GlobalStd:
    """A target's score is its distance from its nominal mean, in standard deviations. It is computed on `device`.

    Examples
    --------
    >>> esabench.run("global_std3", "mission=demo")
    """

    rows_read_ahead = rows_of_history = 0

    def __init__(self, device: str = "cpu") -> None:
        self.device = device

    def fit(self, train: Telemetry) -> None:
        self._standardizer = Standardizer(binary=False).fit(train, train.targets)

    def _distances(self, data: Telemetry, rows: slice) -> torch.Tensor:
        """Return |x - mean| / standard deviation, as targets x rows."""
        return standardized(self._standardizer, data, rows, self.device).abs_()

    def score(self, test: Telemetry) -> np.ndarray:
        def chunk(rows: slice) -> np.ndarray:
            return self._distances(test, rows).float().cpu().numpy().T

        width = len(test.targets)
        return fill_in_chunks(np.empty((len(test), width), np.float32, order="F"), chunk, width, self.device)
