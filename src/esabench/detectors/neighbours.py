"""Two exact nearest-neighbour searches over standardized rows.

Both take raw float32 rows, and return the distances (float64, ascending) and positions of the nearest.
"""

import numpy as np
import torch
from scipy.spatial import KDTree

from esabench.data.standardize import Standardizer
from esabench.detectors.chunks import slices
from esabench.threads import thread_count

_GROUP = 32
_SPARE_CANDIDATES = 8


class TreeSearch:
    """A k-d tree: the fastest on a few channels."""

    batch = 1 << 16

    def __init__(self, rows: np.ndarray, standardizer: Standardizer) -> None:
        self._standardizer = standardizer
        self._tree = KDTree(standardizer.transform(rows), leafsize=24, balanced_tree=False)

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        points = self._standardizer.transform(queries)
        return self._tree.query(points, range(1, count + 1), workers=thread_count())


class ProductSearch:
    """Blocked matrix products in bounded memory, for many channels or a GPU.

    float32 picks candidates and float64 measures them. A query for which float32's rounding could have
    hidden a nearer row is searched again in float64.
    """

    def __init__(self, rows: np.ndarray, standardizer: Standardizer, device: str) -> None:
        self.batch, self._block = (512, 1 << 13) if device == "cpu" else (4096, 1 << 17)
        self._offset, self._scale = (torch.from_numpy(a).to(device) for a in (standardizer.offset, standardizer.scale))
        self._raw = torch.from_numpy(rows).to(device)
        self._blocks = slices(len(rows), self._block)
        self._rough = [self._references(block, torch.float32) for block in self._blocks]

    def _standardized(self, raw: torch.Tensor) -> torch.Tensor:
        return (raw.double() - self._offset) / self._scale

    def _references(self, block: slice, dtype: torch.dtype) -> torch.Tensor:
        """Rows (-2r, |r|^2), whose product with (q, 1) is |q - r|^2 - |q|^2, padded to whole groups."""
        rows = self._standardized(self._raw[block])
        references = rows.new_zeros((-(-len(rows) // _GROUP) * _GROUP, rows.shape[1] + 1), dtype=dtype)
        references[: len(rows)] = torch.cat([-2 * rows, rows.square().sum(1, keepdim=True)], 1)
        references[len(rows) :, -1] = torch.finfo(dtype).max
        return references

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        raw = torch.from_numpy(queries).to(self._raw.device)
        distances, positions, doubtful = self._search(raw, count, torch.float32)
        if doubtful.any():
            distances[doubtful], positions[doubtful], _ = self._search(raw[doubtful], count, torch.float64)
        return distances.cpu().numpy(), positions.cpu().numpy()

    def _search(
        self, raw: torch.Tensor, count: int, dtype: torch.dtype
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        points, wanted = self._standardized(raw), min(count + _SPARE_CANDIDATES, len(self._raw))
        extended = torch.nn.functional.pad(points, (0, 1), value=1).to(dtype)
        best = extended.new_empty((len(points), 0))
        groups = best.long()
        # The `wanted` nearest rows lie in the `wanted` groups with the nearest members, and a group's
        # minimum costs far less than ranking its rows.
        for block, rough in zip(self._blocks, self._rough):
            references = rough if dtype == torch.float32 else self._references(block, dtype)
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
        squares, weights = raw.new_empty(candidates.shape), self._scale**-2
        inside = candidates.clamp(max=len(self._raw) - 1)
        for part in slices(len(raw), max(1, self.batch // 32)):
            rows = self._raw.index_select(0, inside[part].flatten()).unflatten(0, inside[part].shape)
            squares[part] = rows.double().sub_(raw[part, None]).square_() @ weights
        squares, nearest = squares.masked_fill_(candidates >= len(self._raw), torch.inf).topk(count, largest=False)
        return squares.sqrt(), candidates.gather(1, nearest)
