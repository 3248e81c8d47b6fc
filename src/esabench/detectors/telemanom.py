"""Telemanom-ESA: the error of an LSTM's forecast."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from esabench.console import progress
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import kind_of
from esabench.detectors.gpu_memory import in_pieces, size_that_fits
from esabench.detectors.network import Network, initialize_like_keras
from esabench.detectors.nn.windows import WindowSource
from esabench.errors import require, require_known

# It is the same on every device, because a streamed forecast depends on where its chunk begins.
_ROWS_IN_A_CHUNK = 4096
_ROWS_AT_ONCE = {"cpu": 1 << 14, "cuda": 1 << 19}
_CHUNKS_AT_ONCE = {"cpu": 128, "cuda": 1024}

_LayerState = tuple[torch.Tensor, torch.Tensor] | None  # An LSTM's hidden and cell states; None is all zeros.
_State = tuple[_LayerState, _LayerState]


class Forecaster(nn.Module):
    def __init__(self, inputs: int, targets: int, units: tuple[int, int], horizon: int, dropout: float) -> None:
        super().__init__()
        self.first = nn.LSTM(inputs, units[0])
        self.second = nn.LSTM(units[0], units[1])
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(units[1], horizon * targets)
        self.shape = horizon, targets
        initialize_like_keras(self)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """Return windows x horizon x targets from windows x rows x inputs. Each window starts from a zero state."""
        hidden, _ = self.first(windows.transpose(0, 1))
        outputs, _ = self.second(self.dropout(hidden))
        return self.head(self.dropout(outputs[-1])).unflatten(1, self.shape)

    def stream(self, rows: torch.Tensor, state: _State) -> tuple[torch.Tensor, _State]:
        """Return the forecast after each of rows x series x inputs, and the state to go on from."""
        hidden, first = self.first(rows, state[0])
        outputs, second = self.second(hidden, state[1])
        step = slice(self.shape[1])
        return nn.functional.linear(outputs, self.head.weight[step], self.head.bias[step]), (first, second)


@dataclass(kw_only=True, eq=False)
class Telemanom(Network):
    """Scores are absolute errors in raw units. The first `window` rows use the first forecast.

    `windowed` reads the `window` rows before each row from a zero state, as the paper does. `streaming`
    carries the state through a chunk, warmed up on the `window` rows before it, and so reads each row once.

    Parameters
    ----------
    units, dropout
        The width of each LSTM layer, and the share of its outputs that is dropped in training.
    horizon
        The rows that it forecasts in training. Network has the other parameters.

    Examples
    --------
    >>> esabench.run("telemanom_esa", "mission=demo", "max_epochs=1")
    """

    units: int = 80
    window: int = 250
    horizon: int = 10
    dropout: float = 0.3
    mode: str = "windowed"
    batch_size: int = 70
    min_delta: float = 0.0003
    keep_best: bool = False  # The paper's code keeps the last epoch's weights.

    scoring_settings: ClassVar = ("mode",)
    scores_in_raw_units: ClassVar = True
    rows_read_ahead: ClassVar = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_known("mode", self.mode, ("windowed", "streaming"))
        require(min(self.units, self.horizon) >= 1, "Telemanom needs units and horizon of 1 or more.")
        require(0 <= self.dropout < 1, f"dropout must be from 0 to below 1, not {self.dropout}.")

    @property
    def training_window(self) -> int:
        return self.window + self.horizon

    @property
    def rows_of_history(self) -> int:
        return self.window + (_ROWS_IN_A_CHUNK - 1 if self.mode == "streaming" else 0)

    @property
    def scoring_verb(self) -> str:
        """What `esabench check` calls the work whose time it projects."""
        return "streaming through" if self.mode == "streaming" else "scoring"

    def build(self, inputs: int, targets: int) -> Forecaster:
        return Forecaster(inputs, targets, (self.units, self.units), self.horizon, self.dropout)

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        future = batch[:, self.window :].index_select(2, self.targets)
        return nn.functional.mse_loss(self.module(batch[:, : self.window]), future)

    def predict(self, series: WindowSource, data: Telemetry) -> np.ndarray:
        errors = self.forecast(series)
        for column, name in zip(errors.T, data.targets):
            np.abs(column - data.column(name), out=column)
        return errors

    def forecast(self, series: WindowSource) -> np.ndarray:
        """Return the forecasts as rows x targets, in raw units; NaN if the series is no longer than a window."""
        result = np.full((len(series), len(self.targets)), np.nan, np.float32, order="F")
        skipped = -series.first_row % _ROWS_IN_A_CHUNK if self.mode == "streaming" else 0  # Chunks count from row 0.
        first = skipped + self.window
        rows = len(series) - first
        if rows <= 0:
            return result
        offset = torch.from_numpy(self.standardizer.offset).to(self.device)[self.targets]
        scale = torch.from_numpy(self.standardizer.scale).to(self.device)[self.targets]
        if self.mode == "streaming":
            parts, announcement = self._streamed(series, skipped), ""
        else:
            parts, announcement = self._windowed(series), f"Windowed scoring of {len(series):,} rows on {self.device}"
        with progress("Forecasting", rows, announcement) as task:
            done = first
            for part in parts:
                result[done : done + len(part)] = (part * scale + offset).float().cpu().numpy()
                done += len(part)
                task.advance(len(part))
        result[:first] = result[first]
        return result

    def _rows_at_once(self, series: WindowSource) -> int:
        bytes_a_row = 4 * (8 * self.units + 2 * series.width)  # Four gates, and the layers' outputs with their copies.
        return size_that_fits(_ROWS_AT_ONCE[kind_of(self.device)], bytes_a_row, self.device)

    def _windowed(self, series: WindowSource) -> Iterator[torch.Tensor]:
        """Yield the standardized forecasts, some rows at a time."""

        def forecast(part: slice) -> torch.Tensor:
            (batch,) = series.batches(np.arange(part.start, part.stop), self.window, part.stop - part.start)
            return self.module(batch)[:, 0]

        size = max(self._rows_at_once(series) // self.window, 1)
        for _, forecasts in in_pieces(len(series) - self.window, size, forecast):
            yield forecasts

    def _streamed(self, series: WindowSource, skipped: int) -> Iterator[torch.Tensor]:
        """Yield the standardized forecasts, some chunks at a time. The chunks run side by side, as a batch."""
        count, warm_up = len(series) - skipped - self.window, self.window - 1
        chunk = min(_ROWS_IN_A_CHUNK, count)
        most_rows = self._rows_at_once(series)
        bytes_a_chunk = 4 * chunk * (4 * series.width + 3 * len(self.targets))
        most_chunks = size_that_fits(_CHUNKS_AT_ONCE[kind_of(self.device)], 2 * bytes_a_chunk, self.device)

        def forecast(chunks: slice) -> torch.Tensor:
            assert isinstance(self.module, Forecaster)
            start, stop = chunks.start * chunk, min(chunks.stop * chunk, count)
            rows = series.rows(slice(skipped + start, skipped + stop + warm_up))
            if stop < chunks.stop * chunk:
                rows = nn.functional.pad(rows, (0, 0, 0, chunks.stop * chunk - stop))
            side_by_side = rows.unfold(0, chunk + warm_up, chunk).permute(2, 0, 1)
            forecasts = []
            state: _State = (None, None)
            for steps in side_by_side.split(max(most_rows // most_chunks, 1)):
                outputs, state = self.module.stream(steps, state)
                forecasts.append(outputs)
            return torch.cat(forecasts)[warm_up:].transpose(0, 1).flatten(0, 1)[: stop - start]

        for _, forecasts in in_pieces(math.ceil(count / chunk), most_chunks, forecast):
            yield forecasts
