"""DC-VAE-ESA: a variational autoencoder of dilated causal convolutions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from esabench.console import progress
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import kind_of
from esabench.detectors.gpu_memory import in_pieces, size_that_fits
from esabench.detectors.network import Network, initialize_like_keras
from esabench.detectors.nn.windows import WindowSource
from esabench.errors import require

_ENCODER, _DECODER = (1, 2, 4, 8, 16, 16), (64, 32, 16, 8, 4, 1)  # Dilations: five blocks, then the two heads.
CONTEXT = sum(_ENCODER + _DECODER)
"""The rows before its own that an output sees."""

_ROWS_AT_ONCE = {"cpu": 1 << 13, "cuda": 1 << 19}
_ROWS_OF_NOISE = 4096


class CausalConvolution(nn.Conv1d):
    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__(inputs, outputs, 2, dilation=dilation)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return super().forward(nn.functional.pad(x, (self.dilation[0], 0)))


class Half(nn.Module):
    """The encoder or the decoder: batch x channels x rows to a mean and a logarithmic spread."""

    def __init__(
        self, inputs: int, units: int, outputs: int, dilations: Sequence[int], activation: Callable[[], nn.Module]
    ) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for position, dilation in enumerate(dilations[:-1]):
            convolution = CausalConvolution(units if position else inputs, units, dilation)
            self.blocks.extend([convolution, activation(), nn.BatchNorm1d(units, eps=0.001, momentum=0.01)])
        self.mean = CausalConvolution(units, outputs, dilations[-1])
        self.spread = CausalConvolution(units, outputs, dilations[-1])

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = self.blocks(x)
        return self.mean(hidden), self.spread(hidden)


class Autoencoder(nn.Module):
    def __init__(self, inputs: int, targets: int, units: int, latent: int) -> None:
        super().__init__()
        self.encoder = Half(inputs, units, latent, _ENCODER, nn.Tanh)
        self.decoder = Half(latent, units, targets, _DECODER, nn.ELU)
        initialize_like_keras(self)

    def forward(self, x: torch.Tensor, noise: torch.Tensor | float) -> tuple[torch.Tensor, ...]:
        """Return the targets' mean and spread, and the latent's mean and log variance; all batch x channels x rows."""
        latent_mean, log_variance = self.encoder(x)
        mean, spread = self.decoder(latent_mean + noise * (0.5 * log_variance).exp())
        return mean, spread, latent_mean, log_variance

    def penalty(self) -> torch.Tensor:
        """Return the sum of the squared weights and biases of the blocks' convolutions."""
        blocks = [layer for layer in (*self.encoder.blocks, *self.decoder.blocks) if isinstance(layer, nn.Conv1d)]
        return torch.cat([parameter.flatten() for layer in blocks for parameter in layer.parameters()]).square().sum()


@dataclass(kw_only=True, eq=False)
class DcVae(Network):
    """A row's score is |x - m| / exp(q / 2), from the window that ends on it.

    x is the standardized value, and m and q are the decoder's mean and logarithmic spread.
    An output sees fewer rows than a window has, so one pass over the series gives every window's last step.

    Parameters
    ----------
    units, latent, weight_penalty
        The widths of the layers and of the latent (by default a third of the inputs), and the L2 penalty.
    sample, consistent_spread
        Whether the latent is sampled, and whether scoring uses the spread as it was trained. Network has the rest.

    Examples
    --------
    >>> esabench.run("dc_vae_esa_std3", "mission=demo", "max_epochs=1")
    """

    units: int = 32
    latent: int | None = None
    window: int = 256
    weight_penalty: float = 0.001
    sample: bool = True
    consistent_spread: bool = False
    min_delta: float = 0.001
    seed: int = 123

    scoring_settings: ClassVar = ("consistent_spread",)
    rows_read_ahead: ClassVar = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.window > CONTEXT, f"DC-VAE needs a window of at least {CONTEXT + 1}, the rows that it sees.")
        require(self.units >= 1 and (self.latent is None or self.latent >= 1), "units and latent must be at least 1.")

    @property
    def rows_of_history(self) -> int:
        return self.window - 1

    def build(self, inputs: int, targets: int) -> Autoencoder:
        self._latent = self.latent or max(1, inputs // 3)
        return Autoencoder(inputs, targets, self.units, self._latent)

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        assert isinstance(self.module, Autoencoder)
        x = batch.transpose(1, 2)
        noise = torch.randn(len(x), self._latent, x.shape[2], device=x.device) if self.sample else 0.0
        m, q, mean, log_variance = self.module(x, noise)
        misfit = 0.5 * ((x.index_select(1, self.targets) - m) / q.exp()).square() + q
        divergence = -0.5 * (1 + log_variance - mean.square() - log_variance.exp())
        return misfit.mean() + divergence.mean() + self.weight_penalty * self.module.penalty()

    def predict(self, series: WindowSource, data: Telemetry) -> np.ndarray:
        scores = np.full((len(series), len(self.targets)), np.nan, np.float32, order="F")
        first = self.window - 1

        def score_part(part: slice) -> None:
            rows = slice(first + part.start - CONTEXT, first + part.stop)
            scores[rows][CONTEXT:] = self.scores_of_rows(series, rows)[CONTEXT:]

        bytes_a_row = 4 * 6 * (self.units + series.width)  # About six tensors of either width exist at once.
        size = size_that_fits(_ROWS_AT_ONCE[kind_of(self.device)], bytes_a_row, self.device)
        with progress("Scoring", len(series) - first) as task:
            for part, _ in in_pieces(len(series) - first, size, score_part):
                task.advance(part.stop - part.start)
        return scores

    def scores_of_rows(self, series: WindowSource, rows: slice) -> np.ndarray:
        """Return rows x targets from one pass. The first `CONTEXT` of them see zeros in place of earlier rows."""
        x = series.rows(rows).T[None]
        m, q, *_ = self.module(x, self.noise(slice(series.first_row + rows.start, series.first_row + rows.stop)))
        # The paper's code trains q as a log standard deviation, but scores with it as a log variance.
        log_spread = q if self.consistent_spread else q / 2
        z = (x.index_select(1, self.targets) - m).abs() / log_spread.exp()
        return np.asarray(z[0].cpu().numpy().T)

    def noise(self, rows: slice) -> torch.Tensor | float:
        """Return the latent's noise as latent x rows, or 0 without `sample`.

        It is drawn in fixed blocks, so that it depends on the seed and the row alone.
        """
        if not self.sample:
            return 0.0
        first, skipped = divmod(rows.start, _ROWS_OF_NOISE)
        blocks = [
            np.random.default_rng([self.seed, block]).standard_normal((self._latent, _ROWS_OF_NOISE), np.float32)
            for block in range(first, (rows.stop - 1) // _ROWS_OF_NOISE + 1)
        ]
        return torch.from_numpy(np.hstack(blocks)[:, skipped : skipped + rows.stop - rows.start]).to(self.device)
