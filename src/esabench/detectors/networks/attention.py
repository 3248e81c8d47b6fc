"""The transformer layer that TranAD and PatchTST share."""

import torch
from torch import nn

from esabench.errors import require


def require_heads(units: int, heads: int) -> None:
    require(heads >= 1 and units % heads == 0, f"units ({units}) must be a multiple of heads ({heads}).")


def split_heads(x: torch.Tensor, heads: int) -> torch.Tensor:
    """Return batch x heads x tokens x units of a head, from batch x tokens x units."""
    return x.unflatten(2, (heads, -1)).transpose(1, 2)


class Attention(nn.Module):
    """Multi-head attention from `x` to `memory`, added to `x` and normalized."""

    def __init__(self, units: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (nn.Linear(units, units) for _ in range(4))
        self.norm = nn.LayerNorm(units)

    def forward(self, x: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        query, key, value = (split_heads(z, self.heads) for z in (self.query(x), self.key(memory), self.value(memory)))
        attended = nn.functional.scaled_dot_product_attention(query, key, value)
        return self.norm(x + self.output(attended.transpose(1, 2).flatten(2)))


class FeedForward(nn.Module):
    """Two layers on each token, added to it and normalized."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(units, 2 * units), nn.ReLU(), nn.Linear(2 * units, units))
        self.norm = nn.LayerNorm(units)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.norm(x + self.layers(x))


class EncoderLayer(nn.Module):
    def __init__(self, units: int, heads: int) -> None:
        super().__init__()
        self.attention, self.feed_forward = Attention(units, heads), FeedForward(units)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.feed_forward(self.attention(x, x))
