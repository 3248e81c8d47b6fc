"""OmniAnomaly (Su et al., KDD 2019): a recurrent variational autoencoder whose latents depend on each other."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import logsigmoid, softplus

from esabench.detectors.networks.baseline import Baseline
from esabench.errors import require

_LEAST_SPREAD = 0.05  # Of a channel's range. Without it, a constant channel's likelihood has no limit.


def surprise(x: torch.Tensor, mean: torch.Tensor | float, spread: torch.Tensor) -> torch.Tensor:
    """Return the negative logarithm of a normal density, without its constant."""
    return 0.5 * ((x - mean) / spread).square() + spread.log()


class PlanarFlow(nn.Module):
    """z + u tanh(w z + b) (Rezende and Mohamed, 2015)."""

    def __init__(self, latent: int) -> None:
        super().__init__()
        self.plane, self.u = nn.Linear(latent, 1), nn.Parameter(torch.zeros(latent))

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the moved z, and the logarithm of the Jacobian's determinant."""
        w, bend = self.plane.weight[0], self.plane(z).tanh()
        slope = softplus(w @ self.u) - 1  # Above -1, the flow can be inverted.
        u = self.u + (slope - w @ self.u) * w / w.square().sum()
        return z + u * bend, torch.log1p(slope * (1 - bend.square()))


class StochasticRecurrence(nn.Module):
    def __init__(self, inputs: int, targets: int, units: int, latent: int, flows: int) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.GRU(inputs, units), nn.GRU(latent, units)
        self.posterior = nn.Sequential(nn.Linear(units, units), nn.ReLU(), nn.Linear(units, 2 * latent))
        self.connection = nn.Parameter(torch.zeros(latent, 1, 1))
        self.flows = nn.ModuleList(PlanarFlow(latent) for _ in range(flows))
        self.transition = nn.Linear(latent, latent)  # The prior is a linear Gaussian state space model.
        self.output = nn.Sequential(nn.Linear(units, units), nn.ReLU(), nn.Linear(units, 2 * targets))

    def forward(self, x: torch.Tensor, sample: bool) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the targets' mean and spread, and log q(z | x) - log p(z). Tensors are rows x windows x columns."""
        mean, spread = self.posterior(self.encoder(x)[0]).chunk(2, 2)
        spread, noise = softplus(spread) + 1e-4, torch.randn_like(mean) if sample else torch.zeros_like(mean)
        z = self.connected(mean + spread * noise)
        log_q = -(0.5 * noise.square() + spread.log()).sum(2, keepdim=True)
        for flow in self.flows:
            z, log_determinant = flow(z)
            log_q = log_q - log_determinant
        expected = self.transition(torch.cat([torch.zeros_like(z[:1]), z[:-1]]))
        log_p = -0.5 * (z - expected).square().sum(2, keepdim=True)
        mean, spread = self.output(self.decoder(z)[0]).chunk(2, 2)
        return mean, _LEAST_SPREAD * (1 + softplus(spread)), log_q - log_p

    def connected(self, draws: torch.Tensor) -> torch.Tensor:
        """Return z[t] = a z[t - 1] + draws[t]. The connection is linear here, so that it needs no loop over rows."""
        rows = torch.arange(len(draws), device=draws.device)
        weights = (logsigmoid(self.connection) * (rows[:, None] - rows).abs()).clamp(min=-30).exp().tril()
        return torch.einsum("lts,swl->twl", weights, draws)


@dataclass(kw_only=True, eq=False)
class OmniAnomaly(Baseline):
    """The error is the negative log-likelihood of the window's last row, with the latents at their means."""

    window: int = 16
    latent: int = 3
    flows: int = 2
    batch_size: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.latent >= 1 and self.flows >= 0, "OmniAnomaly needs a latent of 1 or more, and flows from 0.")

    def build(self, inputs: int, targets: int) -> StochasticRecurrence:
        return StochasticRecurrence(inputs, targets, self.units, self.latent, self.flows)

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        """The negative evidence lower bound of a row."""
        x = batch.transpose(0, 1)
        mean, spread, divergence = self.module(x, sample=True)
        return surprise(self.targets_of(x), mean, spread).sum(2).mean() + divergence.mean()

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        mean, spread, _ = self.module(batch.transpose(0, 1), sample=False)
        return surprise(self.targets_of(batch[:, -1]), mean[-1], spread[-1])
