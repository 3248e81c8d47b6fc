"""A zero-shot forecaster: a pretrained Chronos model (Ansari et al., 2024), from the library chronos-forecasting."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from esabench.console import progress
from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import slices
from esabench.detectors.gpu_memory import in_pieces
from esabench.detectors.windowed.base import ends_a_nominal_window, unit_of
from esabench.errors import EsabenchError, require

_QUANTILES = [0.1, 0.5, 0.9]
_SHORTEST_CONTEXT = 32
_LEAST_WIDTH = 0.5  # In the channel's standard deviations. A flat context gives quantiles that coincide.


class Chronos:
    """A row's error is its distance from the forecast median, over the width from the 10% to the 90% quantile.

    A target's score is the root mean square of its latest errors, divided by a unit from its last nominal training
    rows. The weights are never trained. They are not stored with a kept detector either, which loads them by name and
    refuses any that have changed.

    Parameters
    ----------
    name
        The model's name on the Hugging Face hub, or its folder.
    context, horizon
        How many rows a forecast reads, and how many it gives. Forecasts begin at multiples of `horizon` rows since
        1970, so they are the same wherever the data begins.
    window
        How many errors make a score.
    calibration_rows
        How many of the last training rows set the units.
    batch_size
        How many forecasts, of any targets, are made at once.
    device
        Where the model runs.

    Examples
    --------
    >>> esabench.run("chronos", "mission=demo", "detector.model.name=amazon/chronos-bolt-tiny")
    """

    rows_read_ahead = 0

    def __init__(
        self,
        name: str = "amazon/chronos-bolt-small",
        context: int = 512,
        horizon: int = 64,
        window: int = 32,
        calibration_rows: int = 50_000,
        batch_size: int = 64,
        device: str = "cpu",
    ) -> None:
        require(
            context >= _SHORTEST_CONTEXT and min(horizon, window, calibration_rows, batch_size) >= 1,
            f"Chronos needs a context from {_SHORTEST_CONTEXT}, and a horizon, window, calibration_rows and batch_size "
            "from 1.",
        )
        self.name, self.context, self.horizon, self.window = name, context, horizon, window
        self.calibration_rows, self.batch_size, self.device = calibration_rows, batch_size, device

    @property
    def rows_of_history(self) -> int:
        """How many earlier rows a row's score depends on."""
        return self.context + self.horizon + self.window - 2

    def fit(self, train: Telemetry) -> None:
        self._standardizer = Standardizer(binary=False).fit(train, train.targets)
        _, self._checksum = _load(self.name, self.device)
        last = train[-self.calibration_rows :]
        units = []
        for name, distances in zip(last.targets, self._distances(last).T):
            nominal = distances[ends_a_nominal_window(last.codes(name), self.window) & ~np.isnan(distances)]
            require(
                len(nominal),
                f"Chronos found no unlabelled window of '{name}' to forecast in the last {len(last):,} training rows; "
                "raise detector.model.calibration_rows, or train on more data.",
            )
            units.append(unit_of(nominal))
        self._units = np.array(units, np.float32)

    def score(self, test: Telemetry) -> np.ndarray:
        scores = self._distances(test)
        scores /= self._units
        return scores

    def _distances(self, data: Telemetry) -> np.ndarray:
        """Return the root mean square of the latest errors, as rows x targets."""
        result = np.full((len(data), len(data.targets)), np.nan, np.float32, order="F")
        first = _SHORTEST_CONTEXT + -(data.grid.start // data.grid.period + _SHORTEST_CONTEXT) % self.horizon
        size = self.horizon * max(4 * self.batch_size // len(data.targets), 1)
        squares = np.full((len(data.targets), self.window - 1), np.nan)
        with progress("Forecasting", len(data) - first) as task:
            for piece in slices(len(data) - first, size):
                rows = slice(first + piece.start, first + piece.stop)
                squares = np.hstack([squares[:, squares.shape[1] - self.window + 1 :], self._errors(data, rows) ** 2])
                result[rows] = np.sqrt(sliding_window_view(squares, self.window, axis=1).mean(axis=2)).T
                task.advance(rows.stop - rows.start)
        return result

    def _errors(self, data: Telemetry, rows: slice) -> np.ndarray:
        """Return the errors, as targets x rows, of some rows that begin with a forecast."""
        pipeline, checksum = _load(self.name, self.device)
        require(
            checksum == self._checksum,
            f"The weights of '{self.name}' are not those that this detector was fitted with; run it with force=true.",
        )
        values = self._standardizer.transform(data, slice(max(rows.start - self.context, 0), rows.stop)).T
        values = np.pad(values, [(0, 0), (max(self.context - rows.start, 0), 0)], constant_values=np.nan)
        contexts = sliding_window_view(values[:, :-1], self.context, axis=1)[:, :: self.horizon]
        inputs = torch.tensor(contexts.reshape(-1, self.context).clip(-1e9, 1e9), dtype=torch.float32)

        def forecast(batch: slice) -> np.ndarray:
            # Every family of Chronos models takes a list. Some return a tensor, and others a list.
            quantiles, _ = pipeline.predict_quantiles(list(inputs[batch]), self.horizon, _QUANTILES)
            return torch.stack(list(quantiles)).numpy()

        quantiles = np.concatenate([each for _, each in in_pieces(len(inputs), self.batch_size, forecast)])
        low, median, high = quantiles.reshape(len(values), -1, 3)[:, : rows.stop - rows.start].transpose(2, 0, 1)
        return (values[:, self.context :] - median) / (np.abs(high - low) + _LEAST_WIDTH)


def _load(name: str, device: str) -> tuple[Any, str]:
    """Return the pipeline, and a checksum of its weights."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return _load_once(str(folder.absolute()), device, tuple(file.stat().st_mtime_ns for file in folder.iterdir()))
    return _load_once(name, device, ())


@lru_cache(maxsize=1)  # The series of a collection share one model, unless its files change.
def _load_once(name: str, device: str, file_times: tuple[int, ...]) -> tuple[Any, str]:
    try:
        from chronos import BaseChronosPipeline
    except ImportError as error:
        raise EsabenchError(
            "chronos needs chronos-forecasting; install the extra: pip install 'esabench[chronos]'."
        ) from error
    try:
        pipeline = BaseChronosPipeline.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise EsabenchError(
            f"detector.model.name={name} is neither a Chronos model's folder nor one that the hub gives: "
            f"{str(error).splitlines()[0]}"
        ) from error
    checksum = hashlib.sha256()
    for weights in pipeline.inner_model.parameters():
        checksum.update(weights.detach().contiguous().numpy())
    pipeline.inner_model.to(device)
    return pipeline, checksum.hexdigest()
