"""GDN (Deng and Hooi, AAAI 2021): forecasts each channel by attention over a learned graph of the channels."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import leaky_relu, normalize

from esabench.detectors.networks.baseline import Baseline
from esabench.errors import require


class GraphAttention(nn.Module):
    def __init__(self, inputs: int, window: int, units: int, neighbours: int) -> None:
        super().__init__()
        self.edges = min(neighbours + 1, inputs)  # A node is its own nearest neighbour.
        self.embeddings = nn.Parameter(torch.randn(inputs, units))
        self.features = nn.Linear(window, units)
        self.embedding_weights, self.feature_weights = nn.Linear(units, 2), nn.Linear(units, 2, bias=False)
        self.output = nn.Linear(units, 1)

    def graph(self) -> torch.Tensor:
        """Return whether each node has an edge from each other: from those whose embeddings are most alike."""
        directions = normalize(self.embeddings.detach())
        similarity = directions @ directions.T
        return similarity >= similarity.topk(self.edges).values[:, -1:]

    def forward(self, history: torch.Tensor) -> torch.Tensor:
        """Return the next value of every input, from windows x rows x inputs."""
        features = self.features(history.mT)
        own, other = (self.embedding_weights(self.embeddings) + self.feature_weights(features)).chunk(2, 2)
        attention = leaky_relu(own + other.mT, 0.2).masked_fill(~self.graph(), -torch.inf).softmax(2)
        return self.output((attention @ features).relu() * self.embeddings)[..., 0]


@dataclass(kw_only=True, eq=False)
class Gdn(Baseline):
    """Forecasts a row from the `window` rows before it. Telecommands are nodes too. The error is absolute."""

    window: int = 15
    neighbours: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.neighbours >= 1, f"neighbours must be at least 1, not {self.neighbours}.")

    @property
    def training_window(self) -> int:
        return self.window + 1

    def build(self, inputs: int, targets: int) -> GraphAttention:
        return GraphAttention(inputs, self.window, self.units, self.neighbours)

    def errors(self, batch: torch.Tensor) -> torch.Tensor:
        return self.targets_of(self.module(batch[:, :-1]) - batch[:, -1])

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).square().mean()

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        return self.errors(batch).abs()
