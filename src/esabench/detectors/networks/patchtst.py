"""PatchTST (Nie et al., ICLR 2023): one transformer forecasts every channel from patches of its own past."""

from dataclasses import dataclass

import torch
from torch import nn

from esabench.detectors.networks.attention import EncoderLayer, require_heads
from esabench.detectors.networks.baseline import Baseline
from esabench.errors import require


class PatchTransformer(nn.Module):
    def __init__(self, inputs: int, patches: int, patch: int, units: int, heads: int, layers: int) -> None:
        super().__init__()
        self.patch = patch
        self.embedding, self.others_embedding = nn.Linear(patch, units), nn.Linear(patch * inputs, units, bias=False)
        self.codes = nn.Parameter(0.02 * torch.randn(patches, units))
        self.encoder = nn.Sequential(*(EncoderLayer(units, heads) for _ in range(layers)))
        self.head = nn.Linear(patches * units, 1)

    def forward(self, targets: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
        """Return each target's forecast, from windows x rows x columns."""
        mean = targets.mean(1, keepdim=True)
        spread = ((targets - mean).square().mean(1, keepdim=True) + 1e-5).sqrt()
        patches = ((targets - mean) / spread).mT.unflatten(2, (-1, self.patch))
        shared = self.others_embedding(others.unflatten(1, (-1, self.patch)).flatten(2)) + self.codes
        tokens = self.encoder((self.embedding(patches) + shared[:, None]).flatten(0, 1))
        return self.head(tokens.flatten(1)).view(len(targets), -1) * spread[:, 0] + mean[:, 0]


@dataclass(kw_only=True, eq=False)
class PatchTst(Baseline):
    """Forecasts the row that comes `horizon` rows after the window. The error is absolute.

    In the paper a channel sees only itself. Here telecommands and other non-targets are added to each patch's token.
    """

    window: int = 64
    patch: int = 16
    horizon: int = 16
    units: int = 16
    heads: int = 1
    layers: int = 1
    batch_size: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require_heads(self.units, self.heads)
        require(min(self.patch, self.horizon, self.layers) >= 1, "patch, horizon and layers must be at least 1.")
        require(self.window % self.patch == 0, f"window ({self.window}) must be a multiple of patch ({self.patch}).")

    @property
    def training_window(self) -> int:
        return self.window + self.horizon

    def build(self, inputs: int, targets: int) -> PatchTransformer:
        return PatchTransformer(inputs, self.window // self.patch, self.patch, self.units, self.heads, self.layers)

    def errors(self, batch: torch.Tensor) -> torch.Tensor:
        history = batch[:, : self.window]
        forecast = self.module(self.targets_of(history), history.index_fill(2, self.targets, 0))
        return forecast - self.targets_of(batch[:, -1])

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).square().mean()

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).abs()
