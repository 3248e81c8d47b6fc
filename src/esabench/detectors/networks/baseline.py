"""How the networks of this folder scale their inputs and turn their errors into scores."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import slices
from esabench.detectors.network import Network
from esabench.detectors.nn.windows import WindowSource
from esabench.errors import require

_WINDOWS_FOR_USUAL_ERRORS, _WINDOWS_IN_A_STRETCH = 50_000, 256
_LEAST_ERROR_UNIT = 1e-3


@dataclass(kw_only=True, eq=False)
class Baseline(Network):
    """A subclass's `score_windows` or `score_rows` gives each target's error, and this class makes scores of them.

    1. An error is counted from the target's median error on nominal rows, in units of its large errors there.
    2. It is averaged over the latest `smoothing` rows.
    3. A row's errors are scaled so that the largest equals their Euclidean norm. So the row is judged by all of its
       errors, as in the papers, and the targets with the largest are named.

    Each input is scaled by the range of its nominal training rows. In standard deviations, a channel that is nearly
    always constant would outweigh all others whenever it moves.
    """

    units: int = 32
    smoothing: int = 6
    learning_rate: float = 0.003
    max_epochs: int = 50
    patience: int = 5

    scoring_settings: ClassVar = ("smoothing",)
    rows_read_ahead: ClassVar = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.window >= 2, f"window must be at least 2, not {self.window}.")
        require(min(self.units, self.smoothing) >= 1, "units and smoothing must be at least 1.")

    @property
    def rows_of_history(self) -> int:
        return self.scoring_window + self.smoothing - 2

    def fit_standardizer(self, train: Telemetry, nominal: np.ndarray) -> Standardizer:
        standardizer = Standardizer(binary=False).fit(train, nominal=nominal)
        standardizer.scale = np.array([float(np.ptp(train.column(name)[nominal])) or 1.0 for name in train.columns])
        return standardizer

    def targets_of(self, batch: torch.Tensor) -> torch.Tensor:
        """Return the targets' columns of a tensor whose last dimension is the inputs."""
        return batch.index_select(-1, self.targets)

    def _build(self, targets: list[int]) -> None:
        super()._build(targets)
        self.module.usual_errors = torch.nn.Buffer(torch.ones(2, len(targets), device=self.device))

    def _train(self, series: WindowSource, training_starts: np.ndarray, validation_starts: np.ndarray) -> None:
        """Train, and then store each target's median error and its unit beside the weights."""
        super()._train(series, training_starts, validation_starts)
        starts = np.concatenate([training_starts, validation_starts])
        errors = []
        self.module.eval()
        for part in slices(len(starts), _WINDOWS_IN_A_STRETCH)[:: 1 + len(starts) // _WINDOWS_FOR_USUAL_ERRORS]:
            first, offsets = starts[part.start], starts[part] - starts[part.start]
            offsets = offsets[offsets < _WINDOWS_IN_A_STRETCH]  # The others lie beyond some labelled rows.
            with torch.no_grad():
                found = self.score_rows(series.rows(slice(first, first + offsets.max() + self.scoring_window)))
            errors.append(found.cpu().numpy()[offsets])
        median, large = np.quantile(np.concatenate(errors), [0.5, 0.999], axis=0)
        spread = large - median
        unit = spread + spread.mean() / 2 + _LEAST_ERROR_UNIT  # A target that never errs borrows from the others.
        self.module.get_buffer("usual_errors").copy_(torch.from_numpy(np.stack([median, unit])))

    def predict(self, series: WindowSource, data: Telemetry) -> np.ndarray:
        scores = super().predict(series, data)
        weights = np.full(self.smoothing, 1 / self.smoothing, np.float32)
        for column, median, unit in zip(scores.T, *self.module.get_buffer("usual_errors").cpu().numpy()):
            column -= median
            column.clip(min=0, out=column)
            column /= unit
            column[:] = np.convolve(column, weights)[: len(column)]
        for rows in slices(len(scores), 1 << 14):
            largest = np.maximum(scores[rows].max(1, keepdims=True), 1e-12)
            scores[rows] *= np.linalg.norm(scores[rows] / largest, axis=1, keepdims=True)
        return scores


def positions(rows: int, units: int) -> torch.Tensor:
    """Return the sinusoidal position codes of Vaswani et al. (2017), as rows x units."""
    unit = torch.arange(units)
    angles = torch.arange(rows)[:, None] / 10_000 ** ((unit - unit % 2) / units)
    return torch.where(unit % 2 == 0, angles.sin(), angles.cos())
