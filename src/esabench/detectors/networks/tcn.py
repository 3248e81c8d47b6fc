"""A forecaster on the temporal convolutional network of Bai et al. (arXiv:1803.01271)."""

from dataclasses import dataclass

import torch
from torch import nn

from esabench.detectors.networks.baseline import Baseline
from esabench.errors import require

_FORECASTS_IN_A_TRAINING_WINDOW = 16


class ResidualBlock(nn.Module):
    """A causal convolution of two taps, `dilation` rows apart. Without padding, its output is that much shorter."""

    def __init__(self, units: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Linear(2 * units, units)
        self.mix = nn.Linear(units, units)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        earlier, now = x[:, : -self.dilation], x[:, self.dilation :]
        return now + self.mix(self.taps(torch.cat([earlier, now], 2)).relu())


@dataclass(kw_only=True, eq=False)
class Tcn(Baseline):
    """Forecasts each row from the `window` rows that end `horizon` rows before it. The error is absolute."""

    window: int = 32
    horizon: int = 16
    batch_size: int = 16

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.horizon >= 1, f"horizon must be at least 1, not {self.horizon}.")

    @property
    def scoring_window(self) -> int:
        return self.window + self.horizon

    @property
    def training_window(self) -> int:
        return self.scoring_window + _FORECASTS_IN_A_TRAINING_WINDOW - 1

    @property
    def windows_at_once(self) -> int:
        return super().windows_at_once * self.scoring_window  # They share their rows.

    def build(self, inputs: int, targets: int) -> nn.Module:
        blocks, seen = [], 1
        while seen < self.window:  # The dilation doubles until an output sees the whole window.
            blocks.append(ResidualBlock(self.units, min(seen, self.window - seen)))
            seen += blocks[-1].dilation
        return nn.Sequential(nn.Linear(inputs, self.units), *blocks, nn.Linear(self.units, targets))

    def errors(self, batch: torch.Tensor) -> torch.Tensor:
        """Return the errors of all the rows that have a whole window and horizon before them."""
        forecast = self.module(batch[:, : -self.horizon])
        return forecast - self.targets_of(batch[:, self.scoring_window - 1 :])

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).square().mean()

    def score_rows(self, rows: torch.Tensor) -> torch.Tensor:
        """One pass over consecutive rows scores all of their windows."""
        return self.errors(rows[None])[0].abs()
