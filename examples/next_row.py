"""A network on esabench's training loop: esabench run --config-dir examples detector=next_row"""

from dataclasses import dataclass

import torch

import esabench


@dataclass(kw_only=True, eq=False)
class NextRow(esabench.Network):
    """Forecasts a window's last row from the rows before it, and scores each target's error."""

    window: int = 16
    units: int = 64

    def build(self, inputs: int, targets: int) -> torch.nn.Module:
        hidden = torch.nn.Linear((self.window - 1) * inputs, self.units)
        return torch.nn.Sequential(torch.nn.Flatten(), hidden, torch.nn.Tanh(), torch.nn.Linear(self.units, targets))

    def errors(self, windows: torch.Tensor) -> torch.Tensor:
        return self.module(windows[:, :-1]) - windows[:, -1].index_select(1, self.targets)

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).square().mean()

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).abs()
