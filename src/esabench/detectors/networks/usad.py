"""USAD (Audibert et al., KDD 2020): two autoencoders that share an encoder, and are trained as adversaries."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import mse_loss
from torch.optim import Optimizer

from esabench.detectors.networks.baseline import Baseline
from esabench.errors import require


def perceptron(inputs: int, first: int, second: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU(), nn.Linear(second, outputs)
    )


class Autoencoders(nn.Module):
    def __init__(self, values: int, units: int, latent: int) -> None:
        super().__init__()
        self.encoder = perceptron(values, 2 * units, units, latent)
        self.decoders = nn.ModuleList(perceptron(latent, units, 2 * units, values) for _ in range(2))

    def decode(self, decoder: int, latent: torch.Tensor) -> torch.Tensor:
        return self.decoders[decoder](latent).tanh()  # Without a bound, the second decoder would win by diverging.

    def forward(self, w: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return AE1(W) and AE2(AE1(W)) of flattened windows."""
        first = self.decode(0, self.encoder(w))
        return first, self.decode(1, self.encoder(first))


@dataclass(kw_only=True, eq=False)
class Usad(Baseline):
    """The error is alpha |W - AE1(W)| + (1 - alpha) |W - AE2(AE1(W))|, on the window's last row."""

    window: int = 12
    latent: int = 16
    alpha: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.latent >= 1 and 0 <= self.alpha <= 1, "USAD needs a latent of 1 or more, and alpha from 0 to 1.")

    def build(self, inputs: int, targets: int) -> Autoencoders:
        self.module: Autoencoders
        return Autoencoders(self.window * inputs, self.units, self.latent)

    def build_optimizer(self, parameters: list[nn.Parameter]) -> list[Optimizer]:
        return [self.adam([*self.module.encoder.parameters(), *each.parameters()]) for each in self.module.decoders]

    def training_step(self, batch: torch.Tensor, *labels: torch.Tensor) -> torch.Tensor:
        w, share = batch.flatten(1), 1 / self.current_epoch
        first, twice = self.module(w)
        loss = share * mse_loss(first, w) + (1 - share) * mse_loss(twice, w)
        self.descend(loss, self.optimizers[0])

        latent = self.module.encoder(w)
        second, first = self.module.decode(1, latent), self.module.decode(0, latent)
        twice = self.module.decode(1, self.module.encoder(first))
        self.descend(share * mse_loss(second, w) - (1 - share) * mse_loss(twice, w), self.optimizers[1])
        return loss

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        """The training losses change with the epoch, so early stopping follows both errors with equal weights."""
        w = batch.flatten(1)
        first, twice = self.module(w)
        return (mse_loss(first, w) + mse_loss(twice, w)) / 2

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        first, twice = ((each.view_as(batch) - batch)[:, -1].abs() for each in self.module(batch.flatten(1)))
        return self.targets_of(self.alpha * first + (1 - self.alpha) * twice)
