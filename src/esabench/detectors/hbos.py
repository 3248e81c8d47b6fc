"""HBOS: the summed rarity of each channel's value in that channel's histogram."""

import numpy as np
from numba import njit

from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import fill_in_chunks, runs_on_torch
from esabench.errors import require
from esabench.threads import thread_map


class Hbos:
    """pyod's HBOS as a table per channel: ascending float32 bounds, and a score for each gap between them.

    Parameters
    ----------
    n_bins
        The bins in each channel's histogram.
    alpha, tol
        What is added to each density, and how many bin widths beyond the range still count as its edge.
    device, use_torch
        Where it scores, and whether with torch or compiled CPU code. By default it uses torch on a GPU.

    Examples
    --------
    >>> esabench.run("hbos", "mission=demo", "detector.model.n_bins=20")
    """

    rows_read_ahead = rows_of_history = 0

    def __init__(
        self,
        n_bins: int = 50,
        alpha: float = 0.1,
        tol: float = 0.5,
        device: str = "cpu",
        use_torch: bool | None = None,
    ) -> None:
        require(n_bins >= 2 and alpha > 0 and tol >= 0, "HBOS needs n_bins >= 2, alpha > 0 and tol >= 0.")
        self.n_bins, self.alpha, self.tol, self.device = n_bins, alpha, tol, device
        self._on_torch = runs_on_torch(device, use_torch)

    def fit(self, train: Telemetry) -> None:
        tables = list(thread_map(lambda name: self._table(train.column(name)), train.targets))
        self._bounds = np.stack([bounds for bounds, _ in tables])
        self._scores = np.stack([scores for _, scores in tables])

    def _table(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return one channel's bounds, and the score -log2(density + alpha) of each gap between and beyond them."""
        # The paper's bin edges are float32, and fitting counts [lo, hi) while scoring looks up (lo, hi].
        low, high = values.min(), values.max()
        if low == high:
            low, high = low - np.float32(0.5), high + np.float32(0.5)
        # They are spaced in float64 and then rounded, as the paper's NumPy 1 did; NumPy 2 spaces them in float32.
        edges = np.linspace(float(low), float(high), self.n_bins + 1).astype(np.float32)
        counts = np.histogram(values, edges)[0]
        widths = np.diff(edges).astype(np.float64)
        density = np.divide(counts / len(values), widths, np.zeros(self.n_bins), where=widths > 0)
        rarity = -np.log2(density + self.alpha)
        lowest = _below(float(edges[0]) - self.tol * widths[0], strictly=True)
        highest = _below(float(edges[-1]) + self.tol * widths[-1], strictly=False)
        bounds = np.concatenate([[lowest], edges[1:-1], [highest]]).astype(np.float32)
        return bounds, np.concatenate([[rarity.max()], rarity, [rarity.max()]])

    def score(self, test: Telemetry) -> np.ndarray:
        def chunk(rows: slice) -> np.ndarray:
            block = test.block(test.targets, rows)
            if self._on_torch:
                return self._look_up_on_torch(block)
            return _look_up(block, self._bounds, self._scores)

        torch_device = self.device if self._on_torch else None
        return fill_in_chunks(np.empty(len(test)), chunk, len(test.targets), torch_device)

    def _look_up_on_torch(self, block: np.ndarray) -> np.ndarray:
        import torch

        values = torch.from_numpy(block).to(self.device)
        bounds = torch.from_numpy(self._bounds).to(self.device)
        scores = torch.from_numpy(self._scores).to(self.device)
        total = scores.new_zeros(values.shape[1])
        for channel in scores.gather(1, torch.searchsorted(bounds, values)):  # In the compiled loop's order.
            total += channel
        return total.cpu().numpy()


def _below(value: float, strictly: bool) -> np.float32:
    """Return the largest float32 below `value`, or equal to it unless `strictly`."""
    nearest = np.float32(value)
    too_high = float(nearest) >= value if strictly else float(nearest) > value
    return np.nextafter(nearest, np.float32(-np.inf)) if too_high else nearest


@njit(cache=True, nogil=True)
def _look_up(block: np.ndarray, bounds: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return each row's score, summed over the channels.

    Counting the bounds below a value vectorizes, which beats a binary search's branches.
    """
    total = np.zeros(block.shape[1])
    gaps = np.empty(1024, np.uint32)
    for start in range(0, block.shape[1], len(gaps)):
        part = total[start : start + len(gaps)]
        for channel in range(len(block)):
            x, table = block[channel, start : start + len(gaps)], scores[channel]
            gaps[:] = 0
            for bound in bounds[channel]:
                for i in range(len(x)):
                    gaps[i] += np.uint32(x[i] > bound)
            for i in range(len(x)):
                part[i] += table[gaps[i]]
    return total
