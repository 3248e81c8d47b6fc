"""KNN: a row's distance to its k-th nearest training row."""

from typing import Any

import numpy as np
from numba import njit

from esabench.console import progress
from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.gpu_memory import in_pieces
from esabench.detectors.kd_tree import TreeSearch
from esabench.detectors.neighbours import ProductSearch
from esabench.errors import require

_MOST_CHANNELS_FOR_A_TREE = 12
_PAIRS_WORTH_A_FORECAST = 10**10


class Knn:
    """pyod's KNN with method "largest". Telemetry is quantized, so each distinct row is searched once.

    Parameters
    ----------
    n_neighbors
        Which nearest training row's distance is the score.
    device, use_torch
        Where it scores, and whether with torch or compiled CPU code. By default it uses torch on a GPU.

    Examples
    --------
    >>> esabench.run("knn", "mission=demo", "detector.model.n_neighbors=3")
    """

    rows_read_ahead = rows_of_history = 0

    def __init__(self, n_neighbors: int = 5, device: str = "cpu", use_torch: bool | None = None) -> None:
        require(n_neighbors >= 1, "KNN needs n_neighbors of 1 or more.")
        self.n_neighbors, self.device, self._use_torch = n_neighbors, device, use_torch

    def fit(self, train: Telemetry) -> None:
        require(len(train) > self.n_neighbors, f"KNN needs more than {self.n_neighbors} training rows.")
        self._standardizer = Standardizer(binary=False).fit(train, train.targets)
        self._rows, self._row_of = _distinct_rows(train)
        self._counts = np.bincount(self._row_of)
        self._prepare_search()

    def _prepare_search(self) -> None:
        self._search: TreeSearch | ProductSearch
        # On a few channels the tree is faster than brute force on any GPU.
        if self._use_torch or self._rows.shape[1] > _MOST_CHANNELS_FOR_A_TREE:
            self._search = ProductSearch(self._rows, self._standardizer, self.device)
        else:
            self._search = TreeSearch(self._rows, self._standardizer)

    def __getstate__(self) -> dict[str, Any]:
        """The search suits one device and its free memory, so a copy prepares its own."""
        return {name: value for name, value in vars(self).items() if name != "_search"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_rows" in state:
            self._prepare_search()

    @property
    def growth(self) -> float:
        """The power of the number of rows with which the fitted search's time grows, roughly."""
        return 2.0 if isinstance(getattr(self, "_search", None), ProductSearch) else 1.2  # It is unset before `fit`.

    def working_bytes(self, rows: int, targets: int) -> int:
        """Return about how much memory the distinct rows, their order and the search's own copy take."""
        return rows * (6 * targets + 50)

    def score(self, test: Telemetry) -> np.ndarray:
        rows, row_of = _distinct_rows(test)
        return self._distances(rows, self.n_neighbors)[row_of]

    def training_scores(self) -> np.ndarray:
        """Return the training rows' scores. Each row leaves itself out, but not its duplicates."""
        return self._distances(self._rows, self.n_neighbors + 1)[self._row_of]

    def _distances(self, queries: np.ndarray, rank: int) -> np.ndarray:
        """Return each query's distance to its `rank`-th nearest training row."""
        # float32 drops the last bits, in which the two searches may differ.
        result = np.empty(len(queries), np.float32)
        announcement = ""
        if len(queries) * len(self._rows) > _PAIRS_WORTH_A_FORECAST:
            announcement = f"KNN's search for {len(queries):,} distinct rows on {self._search.device}"

        def search(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            return self._search.nearest(queries[rows], min(rank, len(self._rows)))

        with progress("Searching neighbours", len(queries), announcement) as task:
            for rows, (distances, neighbours) in in_pieces(len(queries), self._search.batch, search):
                # A neighbour counts as often as its row occurs.
                enough = np.argmax(np.cumsum(self._counts[neighbours], axis=1) >= rank, axis=1)
                result[rows] = distances[np.arange(len(enough)), enough]
                task.advance(len(enough))
        return result


def _distinct_rows(data: Telemetry) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows of the targets, and which of them each row is.

    They are sorted along a space-filling curve, so that successive searches visit the same memory.
    """
    columns = [data.column(name) for name in data.targets]
    keys = np.zeros(len(data), np.uint64)
    hashes = np.zeros(len(data), np.uint32)
    leading = columns[:8]
    for position, column in enumerate(leading):
        low, high = np.quantile(column[:: len(column) // 10_000 + 1], [0.001, 0.999])
        _interleave(keys, column, float(low), float(high - low) or 1.0, position, len(leading))
    for column in columns:
        hashes = (hashes ^ column.view(np.uint32)) * np.uint32(0x9E3779B1)
        hashes ^= hashes >> 15
    order = np.argsort(keys << np.uint64(32) | hashes)
    # Two rows that share a key by chance can only split a group, which changes no distance.
    is_new = np.zeros(len(data), bool)
    is_new[0] = True
    for column in columns:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    row_of = np.empty(len(data), np.int64)
    row_of[order] = np.cumsum(is_new) - 1
    firsts = order[is_new]
    rows = np.empty((len(firsts), len(columns)), np.float32)
    for position, column in enumerate(columns):
        rows[:, position] = column[firsts]
    return rows, row_of


@njit(cache=True, nogil=True)
def _interleave(keys: np.ndarray, values: np.ndarray, low: float, width: float, position: int, columns: int) -> None:
    """Add one column's leading bits to 32-bit Morton keys."""
    bits = min(32 // columns, 16)
    for i in range(len(keys)):
        cell = int(min(max((values[i] - low) / width, 0.0), 1.0) * ((1 << bits) - 1))
        spread = 0
        for bit in range(bits):
            spread |= (cell >> bit & 1) << (bit * columns + position)
        keys[i] |= np.uint64(spread)
