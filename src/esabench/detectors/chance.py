"""Models that learn nothing, after Kim et al. (AAAI 2022). A score means something only above theirs."""

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import fill_in_chunks
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.nn.windows import WindowSource


class Random:
    """Uniform random scores."""

    rows_read_ahead = rows_of_history = 0

    def __init__(self, seed: int = 42) -> None:
        self.seed = seed

    def fit(self, train: Telemetry) -> None:
        """There is nothing to learn."""

    def score(self, test: Telemetry) -> np.ndarray:
        grid = test.grid
        bits = np.random.PCG64([self.seed, grid.times(-grid.first_row) % 2**64])
        draws, skipped = divmod(grid.first_row, 2)  # One draw makes two scores.
        return np.random.Generator(bits.advance(draws)).random(skipped + len(test), np.float32)[skipped:]


class InputNorm(GlobalStd):
    """The Euclidean length of a row's standardized targets."""

    rows_of_history = 0

    def score(self, test: Telemetry) -> np.ndarray:
        def chunk(rows: slice) -> np.ndarray:
            return self._distances(test, rows).square_().sum(0).sqrt_().cpu().numpy()

        return fill_in_chunks(np.empty(len(test), np.float32), chunk, len(test.targets), self.device)


class Untrained(DcVae):
    """DC-VAE at its initial weights."""

    rows_of_history = DcVae.rows_of_history

    def fit(self, train: Telemetry) -> None:
        self.initialize(train)

    def predict(self, series: WindowSource, data: Telemetry) -> np.ndarray:
        """Rows that are too few for one window are scored all the same, each from those before it."""
        if len(series) >= self.window or data.grid.goes_on:
            return super().predict(series, data)
        return self.scores_of_rows(series, slice(0, len(series)))


class AlwaysOn:
    """Every test row scores above every training row."""

    rows_read_ahead = rows_of_history = 0

    def fit(self, train: Telemetry) -> None:
        self._rows = len(train)

    def training_scores(self) -> np.ndarray:
        return np.zeros(self._rows, np.float32)

    def score(self, test: Telemetry) -> np.ndarray:
        return np.ones(len(test), np.float32)
