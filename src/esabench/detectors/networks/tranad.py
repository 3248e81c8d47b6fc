"""TranAD (Tuli et al., VLDB 2022): a transformer that reconstructs twice, the second time knowing its first errors."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import mse_loss

from esabench.detectors.networks.attention import Attention, EncoderLayer, require_heads
from esabench.detectors.networks.baseline import Baseline, positions
from esabench.errors import require


class SelfConditioned(nn.Module):
    """It reconstructs only the window's last row. That row attends to the earlier ones, so no mask is needed."""

    def __init__(self, inputs: int, window: int, units: int, heads: int) -> None:
        super().__init__()
        self.codes = nn.Buffer(positions(window, units), persistent=False)
        self.embedding, self.focus_embedding = nn.Linear(inputs, units), nn.Linear(inputs, units, bias=False)
        self.encoder = EncoderLayer(units, heads)
        self.window_attention, self.context_attention = Attention(units, heads), Attention(units, heads)
        self.first_decoder, self.second_decoder = (nn.Sequential(nn.Linear(units, inputs), nn.Tanh()) for _ in range(2))

    def forward(self, w: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return O1 and O2 of the first phase, and O2 of the second."""
        x = self.embedding(w) + self.codes
        last_row = self.window_attention(x[:, -1:], x)
        state = self.context_attention(last_row, self.encoder(x))[:, 0]
        first, second = self.first_decoder(state), self.second_decoder(state)
        focus = self.focus_embedding((first[:, None] - w).square())
        return first, second, self.second_decoder(self.context_attention(last_row, self.encoder(x + focus))[:, 0])


@dataclass(kw_only=True, eq=False)
class TranAd(Baseline):
    """The error is the mean of |O1 - W| and the second phase's |O2 - W|. The paper's meta-learning step is left out."""

    window: int = 10
    heads: int = 2
    epsilon: float = 1.01

    def __post_init__(self) -> None:
        super().__post_init__()
        require_heads(self.units, self.heads)
        require(self.epsilon >= 1, f"epsilon must be at least 1, not {self.epsilon}.")

    def build(self, inputs: int, targets: int) -> SelfConditioned:
        self.module: SelfConditioned
        return SelfConditioned(inputs, self.window, self.units, self.heads)

    def training_step(self, batch: torch.Tensor, *labels: torch.Tensor) -> torch.Tensor:
        """Both decoders reconstruct. With a weight that grows, the second raises the error that all else lowers."""
        first, second, focused = (mse_loss(output, batch[:, -1]) for output in self.module(batch))
        share = self.epsilon**-self.current_epoch
        loss = share * (first + second) + (1 - share) * focused
        adversary = list(self.module.second_decoder.parameters())
        gradients = torch.autograd.grad(share * second - (1 - share) * focused, adversary, retain_graph=True)
        self.optimizers[0].zero_grad()
        loss.backward()
        for parameter, gradient in zip(adversary, gradients):
            parameter.grad = gradient
        self.optimizers[0].step()
        return loss

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        first, _, focused = self.module(batch)
        return (mse_loss(first, batch[:, -1]) + mse_loss(focused, batch[:, -1])) / 2

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        first, _, focused = self.module(batch)
        return self.targets_of((first - batch[:, -1]).abs() + (focused - batch[:, -1]).abs()) / 2
