"""The Anomaly Transformer (Xu et al., ICLR 2022): an anomalous row attends to its neighbours, a normal one widely."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import mse_loss

from esabench.detectors.networks.attention import FeedForward, require_heads, split_heads
from esabench.detectors.networks.baseline import Baseline, positions
from esabench.errors import require


def discrepancy(log_prior: torch.Tensor, log_series: torch.Tensor) -> torch.Tensor:
    """Return the symmetric Kullback-Leibler divergence of two associations, for each window and row."""
    return ((log_prior.exp() - log_series.exp()) * (log_prior - log_series)).sum(-1).mean(1)


class AnomalyAttention(nn.Module):
    def __init__(self, window: int, units: int, heads: int) -> None:
        super().__init__()
        rows = torch.arange(float(window))
        self.heads, self.squared_distances = heads, nn.Buffer((rows[:, None] - rows).square(), persistent=False)
        self.query, self.key, self.value, self.output = (nn.Linear(units, units) for _ in range(4))
        self.scale, self.norm, self.feed_forward = nn.Linear(units, heads), nn.LayerNorm(units), FeedForward(units)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the layer's output, and the logarithms of its prior and series associations."""
        query, key, value = (split_heads(layer(x), self.heads) for layer in (self.query, self.key, self.value))
        log_series = (query @ key.mT * query.shape[-1] ** -0.5).log_softmax(-1)
        sigma = 0.5 + 2 * split_heads(self.scale(x), self.heads).sigmoid()
        log_prior = (-0.5 * self.squared_distances / sigma.square()).clamp(min=-9).log_softmax(-1)
        attended = (log_series.exp() @ value).transpose(1, 2).flatten(2)
        return self.feed_forward(self.norm(x + self.output(attended))), log_prior, log_series


class Associations(nn.Module):
    def __init__(self, inputs: int, targets: int, window: int, units: int, heads: int, layers: int) -> None:
        super().__init__()
        self.codes = nn.Buffer(positions(window, units), persistent=False)
        self.embedding, self.output = nn.Linear(inputs, units), nn.Linear(units, targets)
        self.layers = nn.ModuleList(AnomalyAttention(window, units, heads) for _ in range(layers))

    def forward(self, w: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the reconstruction, and both associations as windows x heads of all layers x rows x rows."""
        x, priors, series = self.embedding(w) + self.codes, [], []
        for layer in self.layers:
            x, log_prior, log_series = layer(x)
            priors.append(log_prior)
            series.append(log_series)
        return self.output(x), torch.cat(priors, 1), torch.cat(series, 1)


@dataclass(kw_only=True, eq=False)
class AnomalyTransformer(Baseline):
    """The error on the window's last row is weighted by the softmax, over the window, of the negative discrepancy."""

    window: int = 24
    units: int = 16
    heads: int = 1
    layers: int = 2
    weight: float = 0.001
    temperature: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_heads(self.units, self.heads)
        require(self.layers >= 1 and self.weight >= 0, "layers must be at least 1, and weight at least 0.")
        require(self.temperature > 0, f"temperature must be above 0, not {self.temperature}.")

    def build(self, inputs: int, targets: int) -> Associations:
        return Associations(inputs, targets, self.window, self.units, self.heads, self.layers)

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        """The minimax: the prior moves towards the series association, which moves away from the prior.

        The two terms cancel in value and not in gradient, so early stopping follows the reconstruction alone.
        """
        output, prior, series = self.module(batch)
        minimax = discrepancy(prior, series.detach()).mean() - discrepancy(prior.detach(), series).mean()
        return mse_loss(output, self.targets_of(batch)) + self.weight * minimax

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        output, prior, series = self.module(batch)
        weight = self.window * (-discrepancy(prior, series) / self.temperature).softmax(1)[:, -1:]
        return weight * (output[:, -1] - self.targets_of(batch[:, -1])).abs()
