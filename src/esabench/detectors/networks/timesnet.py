"""TimesNet (Wu et al., ICLR 2023): folds a window at its strongest periods, and convolves it as a picture."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn.functional import gelu, mse_loss, pad

from esabench.detectors.networks.baseline import Baseline, positions
from esabench.errors import require


def neighbour_table(window: int) -> torch.Tensor:
    """Return each row's 3 x 3 neighbours in the window folded at each period, as periods x rows x 9.

    A neighbour outside the picture is the row `window`, which holds zeros.
    """
    period = torch.arange(window + 1).clamp(min=1)[:, None, None]
    row = torch.arange(window)[:, None]
    down, across = torch.arange(9) // 3 - 1, torch.arange(9) % 3 - 1
    neighbour, column = row + down * period + across, row % period + across
    is_inside = (column >= 0) & (column < period) & (neighbour >= 0) & (neighbour < window)
    return torch.where(is_inside, neighbour, window)


class TimesBlock(nn.Module):
    """Each window has periods of its own. The paper takes them from the whole batch, which would read later rows."""

    def __init__(self, window: int, units: int, periods: int) -> None:
        super().__init__()
        self.periods, self.table = periods, nn.Buffer(neighbour_table(window), persistent=False)
        # The paper's inception block averages kernels of several sizes, which equals one kernel of the largest.
        self.first, self.second = nn.Linear(9 * units, units), nn.Linear(9 * units, units)
        self.norm = nn.LayerNorm(units)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        windows, rows, units = x.shape
        amplitudes, frequencies = torch.fft.rfft(x.detach(), dim=1)[:, 1:].abs().mean(2).topk(self.periods)
        neighbours = self.table[-(-rows // (frequencies.flatten() + 1))]
        neighbours = neighbours + (rows + 1) * torch.arange(len(neighbours), device=x.device)[:, None, None]

        def convolve(kernel: nn.Module, pictures: torch.Tensor) -> torch.Tensor:
            cells = pad(pictures, (0, 0, 0, 1)).flatten(0, 1).index_select(0, neighbours.flatten())
            return kernel(cells.view(-1, rows, 9 * units))

        pictures = x[:, None].expand(-1, self.periods, -1, -1).flatten(0, 1)
        results = convolve(self.second, gelu(convolve(self.first, pictures))).view(windows, -1, rows, units)
        return self.norm(x + (results * amplitudes.softmax(1)[..., None, None]).sum(1))


class Times(nn.Module):
    def __init__(self, inputs: int, window: int, units: int, periods: int, layers: int) -> None:
        super().__init__()
        self.codes = nn.Buffer(positions(window, units), persistent=False)
        self.embedding, self.output = nn.Linear(inputs, units), nn.Linear(units, inputs)
        self.blocks = nn.Sequential(*(TimesBlock(window, units, periods) for _ in range(layers)))

    def forward(self, w: torch.Tensor) -> torch.Tensor:
        mean = w.mean(1, keepdim=True)
        spread = ((w - mean).square().mean(1, keepdim=True) + 1e-5).sqrt()
        return self.output(self.blocks(self.embedding((w - mean) / spread) + self.codes)) * spread + mean


@dataclass(kw_only=True, eq=False)
class TimesNet(Baseline):
    """Reconstructs the window. The error is absolute, on its last row."""

    window: int = 48
    units: int = 8
    periods: int = 2
    layers: int = 1
    batch_size: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require(1 <= self.periods <= self.window // 2, "periods must be from 1 to half the window.")
        require(self.layers >= 1, f"layers must be at least 1, not {self.layers}.")

    def build(self, inputs: int, targets: int) -> Times:
        return Times(inputs, self.window, self.units, self.periods, self.layers)

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        return mse_loss(self.targets_of(self.module(batch)), self.targets_of(batch))

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        return self.targets_of(self.module(batch)[:, -1] - batch[:, -1]).abs()
