"""Isolation forest over single rows or over windows of rows."""

from typing import Any

import numpy as np
from numba import njit

from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import fill_in_chunks, runs_on_torch
from esabench.errors import require


class IsolationForest:
    """The forest that scikit-learn, and so pyod, grows from the same seed, without its matrix of windows.

    A window's features go channel by channel. Its score belongs to its centre row, so it looks
    `window // 2` rows ahead, and that many rows at each end have no score.

    Parameters
    ----------
    n_estimators, max_samples, seed
        The number of trees, the training rows for each, and the seed that draws them.
    window
        The rows that it reads at once.
    device, use_torch
        Where it scores, and whether with torch or compiled CPU code. By default it uses torch on a GPU.

    Examples
    --------
    >>> esabench.run("windowed_iforest", "mission=demo", "detector.model.window=5")
    """

    def __init__(
        self,
        n_estimators: int = 100,
        window: int = 1,
        max_samples: int = 256,
        seed: int = 42,
        device: str = "cpu",
        use_torch: bool | None = None,
    ) -> None:
        require(n_estimators >= 1 and window >= 1, "An isolation forest needs n_estimators and window of 1 or more.")
        require(2 <= max_samples <= 16384, "An isolation forest needs max_samples from 2 to 16384.")
        self.n_estimators, self.window, self.max_samples, self.seed = n_estimators, window, max_samples, seed
        self.device, self._on_torch = device, runs_on_torch(device, use_torch)

    @property
    def rows_read_ahead(self) -> int:
        return (self.window - 1) - self.window // 2

    @property
    def rows_of_history(self) -> int:
        return self.window // 2

    def fit(self, train: Telemetry) -> None:
        windows = len(train) - self.window + 1
        require(windows >= 2, f"{len(train)} training rows are too few for windows of {self.window}; train on more.")
        samples = min(self.max_samples, windows)
        self._depth = int(np.ceil(np.log2(samples)))
        seeds = np.random.RandomState(self.seed).randint(np.iinfo(np.int32).max, size=self.n_estimators)
        trees = [_complete(self._grow(train, windows, samples, seed), self._depth) for seed in seeds]
        self._features, self._thresholds, self._path_lengths = map(np.stack, zip(*trees))
        self._normal_length = self.n_estimators * _expected_path_length(samples)

    def _grow(self, train: Telemetry, windows: int, samples: int, seed: int) -> Any:
        """Return one scikit-learn tree, from the same random draws as scikit-learn's bagging makes."""
        from sklearn.tree import ExtraTreeRegressor
        from sklearn.utils.random import sample_without_replacement

        chosen = sample_without_replacement(windows, samples, random_state=np.random.RandomState(seed))
        rows = train.block(train.targets, chosen[:, None] + np.arange(self.window))
        tree_seed = np.random.RandomState(seed).randint(np.iinfo(np.int32).max)
        tree = ExtraTreeRegressor(max_features=1, max_depth=self._depth, random_state=tree_seed)
        # The splits are random. The targets need only differ and be small, or rounding would end a branch early.
        targets = np.random.RandomState(0).uniform(size=samples)
        return tree.fit(rows.transpose(1, 0, 2).reshape(samples, -1), targets).tree_

    def score(self, test: Telemetry) -> np.ndarray:
        channels, lags = np.divmod(self._features, self.window)

        def chunk(rows: slice) -> np.ndarray:
            block = test.block(test.targets, slice(rows.start, rows.stop + self.window - 1))
            offsets = (channels * block.shape[1] + lags).astype(np.uint32)
            lengths = self._summed_lengths(block.ravel(), rows.stop - rows.start, offsets)
            return 2 ** (-lengths / self._normal_length)

        scores = np.full(len(test), np.nan)
        centres = scores[self.window // 2 :][: max(len(test) - self.window + 1, 0)]
        width = max(len(test.targets), self.n_estimators if self._on_torch else 32)
        fill_in_chunks(centres, chunk, width, self.device if self._on_torch else None)
        return scores

    def _summed_lengths(self, values: np.ndarray, rows: int, offsets: np.ndarray) -> np.ndarray:
        """Return each row's summed path lengths, from compiled code or from torch."""
        if not self._on_torch:
            return _walk(values, rows, offsets, self._thresholds, self._path_lengths, self._depth)
        import torch

        x = torch.from_numpy(values).to(self.device)
        offset = torch.from_numpy(offsets.astype(np.int64)).to(self.device)
        threshold = torch.from_numpy(self._thresholds).to(self.device)
        length = torch.from_numpy(self._path_lengths).to(self.device)
        row = torch.arange(rows, device=self.device)
        node = torch.ones((len(offset), rows), dtype=torch.int64, device=self.device)
        for _ in range(self._depth):
            node = 2 * node + (x[offset.gather(1, node) + row] > threshold.gather(1, node))
        total = length.new_zeros(rows)
        for tree in length.gather(1, node - 2**self._depth):  # In the compiled loop's order.
            total += tree
        return total.cpu().numpy()


def _expected_path_length(samples: int) -> float:
    """Return c(n) = 2 (ln(n - 1) + Euler's constant) - 2 (n - 1) / n, the mean depth in a tree of n samples."""
    if samples <= 2:
        return samples - 1.0
    return 2 * (np.log(samples - 1.0) + np.euler_gamma) - 2 * (samples - 1.0) / samples


def _complete(tree: Any, depth: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a scikit-learn tree as a heap: each node's feature and threshold, and the last level's path lengths.

    Node i has the children 2i and 2i + 1, so that the heap is walked without branches.
    Below a real leaf the thresholds are infinite, so a walk keeps left down to the last level.
    """
    features, thresholds = np.zeros(2**depth, np.int64), np.full(2**depth, np.inf)
    path_lengths = np.zeros(2**depth)
    left, right, feature, threshold = tree.children_left, tree.children_right, tree.feature, tree.threshold
    pending = [(0, 1, 0)]
    while pending:
        node, slot, level = pending.pop()
        if left[node] < 0:
            leftmost_below = slot << (depth - level)
            path_lengths[leftmost_below - 2**depth] = level + _expected_path_length(tree.n_node_samples[node])
        else:
            features[slot], thresholds[slot] = feature[node], threshold[node]
            pending += [(left[node], 2 * slot, level + 1), (right[node], 2 * slot + 1, level + 1)]
    # Rounding down keeps every comparison with a float32 value as it was.
    rounded = thresholds.astype(np.float32)
    rounded_down = np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded)
    return features, rounded_down, path_lengths


@njit(cache=True, nogil=True)
def _walk(
    values: np.ndarray,
    rows: int,
    offsets: np.ndarray,
    thresholds: np.ndarray,
    path_lengths: np.ndarray,
    depth: int,
) -> np.ndarray:
    """Return each row's summed path lengths. A batch descends a level at a time, so that its loads overlap."""
    total = np.zeros(rows)
    nodes = np.empty(512, np.uint32)
    leaves = np.uint32(1 << depth)
    for start in range(0, rows, len(nodes)):
        part, x = total[start : start + len(nodes)], values[start:]
        for tree in range(len(offsets)):
            offset, threshold, length = offsets[tree], thresholds[tree], path_lengths[tree]
            root = x[offset[1] :]
            for i in range(len(part)):
                nodes[i] = 2 + (root[i] > threshold[1])
            for _ in range(depth - 1):
                for i in range(len(part)):
                    node = nodes[i]
                    nodes[i] = node + node + np.uint32(x[offset[node] + np.uint32(i)] > threshold[node])
            for i in range(len(part)):
                part[i] += length[np.uint32(nodes[i] - leaves)]
    return total
