"""An exact nearest-neighbour search by brute force, for many channels."""

import math

import numpy as np
import torch

from esabench.data.standardize import Standardizer
from esabench.detectors.chunks import slices
from esabench.detectors.gpu_memory import free_bytes, size_that_fits
from esabench.detectors.nn.repeatable import full_precision
from esabench.errors import is_gpu_full

_GROUP = 32
_SPARE_CANDIDATES = 8


class ProductSearch:
    """Blocked matrix products in bounded memory.

    float32 picks candidates and float64 measures them. A query for which float32's rounding could have
    hidden a nearer row is searched again in float64.
    """

    def __init__(self, rows: np.ndarray, standardizer: Standardizer, device: str) -> None:
        self.device = device
        self._offset = torch.from_numpy(standardizer.offset).to(device)
        self._scale = torch.from_numpy(standardizer.scale).to(device)
        self._raw = torch.from_numpy(rows)
        self._kept: list[torch.Tensor] = []
        """The float32 references of the first blocks, or of all. The rest are made again for each batch."""
        if device == "cpu":
            self.batch, self._blocks = 512, slices(len(rows), 1 << 13)
            self._kept = [self._references(block, torch.float32) for block in self._blocks]
        else:
            self._settle_on_gpu(rows.nbytes)

    def _settle_on_gpu(self, raw_bytes: int) -> None:
        """Give the training rows up to two thirds of the free memory, and size the products by what is left."""
        self.batch, room = 4096, free_bytes(self.device) * 2 // 3
        # A product has 4 bytes for each pair, and may take half of the last third.
        block = size_that_fits(1 << 17, 3 * 4 * self.batch, self.device)
        self._blocks = slices(len(self._raw), max(block, _GROUP))
        on_cpu = self._raw
        try:
            if raw_bytes <= room:
                self._raw = on_cpu.to(self.device)
                share = min((room - raw_bytes) / raw_bytes, 1)
                kept_blocks = self._blocks[: int(share * len(self._blocks))]
                self._kept = [self._references(rows, torch.float32) for rows in kept_blocks]
        except RuntimeError as error:  # Another process has taken the memory meanwhile.
            if not is_gpu_full(error):
                raise
            self._raw = on_cpu

    def _standardized(self, raw: torch.Tensor) -> torch.Tensor:
        return (raw.double() - self._offset) / self._scale

    def _references(self, block: slice, dtype: torch.dtype) -> torch.Tensor:
        """Return rows (-2r, |r|^2), whose product with (q, 1) is |q - r|^2 - |q|^2, padded to whole groups."""
        rows = self._standardized(self._raw[block].to(self.device))
        padded_length = math.ceil(len(rows) / _GROUP) * _GROUP
        references = rows.new_zeros((padded_length, rows.shape[1] + 1), dtype=dtype)
        references[: len(rows)] = torch.cat([-2 * rows, rows.square().sum(1, keepdim=True)], 1)
        references[len(rows) :, -1] = torch.finfo(dtype).max
        return references

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances (float64, ascending) and the positions of each query's `count` nearest rows."""
        raw = torch.from_numpy(queries).to(self.device)
        with full_precision():
            distances, positions, doubtful = self._search(raw, count, torch.float32)
        if doubtful.any():
            distances[doubtful], positions[doubtful], _ = self._search(raw[doubtful], count, torch.float64)
        return distances.cpu().numpy(), positions.cpu().numpy()

    def _search(
        self, raw: torch.Tensor, count: int, dtype: torch.dtype
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the distances, the positions, and a mask of the queries for which rounding may hide a nearer row."""
        points = self._standardized(raw)
        wanted = min(count + _SPARE_CANDIDATES, len(self._raw))
        extended = torch.nn.functional.pad(points, (0, 1), value=1).to(dtype)
        best = extended.new_empty((len(points), 0))
        groups = best.long()
        # The `wanted` nearest rows lie in the `wanted` groups with the nearest members, and a group's
        # minimum costs far less than ranking its rows.
        for number, block in enumerate(self._blocks):
            is_kept = dtype == torch.float32 and number < len(self._kept)
            references = self._kept[number] if is_kept else self._references(block, dtype)
            minima = (references @ extended.T).view(-1, _GROUP, len(points)).amin(1).T
            numbers = block.start // _GROUP + torch.arange(minima.shape[1], device=points.device)
            best = torch.cat([best, minima], 1)
            best, kept = best.topk(min(wanted, best.shape[1]), largest=False, sorted=False)
            groups = torch.cat([groups, numbers.expand_as(minima)], 1).gather(1, kept)

        candidates = (groups[:, :, None] * _GROUP + torch.arange(_GROUP, device=points.device)).flatten(1)
        distances, positions = self._measure(raw.double(), candidates, count)
        norms = points.norm(dim=1)
        rounding = (points.shape[1] + 4) * torch.finfo(dtype).eps * (2 * norms + distances[:, -1]).square()
        is_sure = distances[:, -1].square() + rounding <= best.amax(1) + norms.square()
        return distances, positions, ~is_sure & (best.shape[1] == wanted)

    def _measure(self, raw: torch.Tensor, candidates: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the float64 distances and the positions of the `count` nearest of each query's candidates."""
        squares, weights = raw.new_empty(candidates.shape), self._scale**-2
        inside = candidates.clamp(max=len(self._raw) - 1).to(self._raw.device)
        for part in slices(len(raw), max(1, min(self.batch // 32, len(raw) // 8))):
            rows = self._raw.index_select(0, inside[part].flatten()).unflatten(0, inside[part].shape)
            squares[part] = rows.to(self.device).double().sub_(raw[part, None]).square_() @ weights
        squares, nearest = squares.masked_fill_(candidates >= len(self._raw), torch.inf).topk(count, largest=False)
        return squares.sqrt(), candidates.gather(1, nearest)
