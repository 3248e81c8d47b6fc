"""k-means on the windows of each target (Yairi et al., 2001), started by k-means++ (Arthur and Vassilvitskii, 2007)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from esabench.detectors.windowed.base import WindowDistance
from esabench.errors import require

_WINDOWS_FOR_A_CLUSTER, _ITERATIONS = 128, 8


class KMeans(WindowDistance):
    """A window's distance is that to the nearest centre of the nominal training windows.

    Parameters
    ----------
    window
        The rows in a window.
    clusters
        The most centres for a target. It gets at most one for every `window` training windows, since more would learn
        a short series by heart.
    seed
        It draws the first centres.

    Examples
    --------
    >>> esabench.run("kmeans", "mission=demo", "detector.model.clusters=64")
    """

    def __init__(self, window: int = 16, clusters: int = 32, seed: int = 0) -> None:
        require(clusters >= 1, f"detector.model.clusters must be at least 1, not {clusters}.")
        super().__init__(window)
        self.clusters, self.seed = clusters, seed

    def learn(self, values: np.ndarray, is_nominal: np.ndarray) -> np.ndarray:
        """Return the centres as rows."""
        clusters = min(self.clusters, int(is_nominal.sum()) // self.window)
        windows = self.sample(values, is_nominal, _WINDOWS_FOR_A_CLUSTER * clusters)
        centres = _spread_out(windows, clusters, np.random.default_rng(self.seed))
        # scikit-learn's KMeans sums in the order in which its threads finish, so one seed gives several results.
        for _ in range(_ITERATIONS):
            is_member = _nearest(windows, centres) == np.arange(len(centres))[:, None]
            is_member = is_member[is_member.any(axis=1)]
            centres = is_member.astype(float) @ windows / is_member.sum(axis=1, keepdims=True)
        return centres

    def distances(self, values: np.ndarray, learned: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(values, self.window).copy()
        windows -= learned[_nearest(windows, learned)]
        return np.sqrt(_squares(windows) / self.window)


def _spread_out(windows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `count` distinct windows, each drawn by its squared distance from the nearest one before it."""
    centres = [windows[rng.integers(len(windows))]]
    squares = _squares(windows - centres[0])
    while len(centres) < count and squares.any():
        centres.append(windows[rng.choice(len(windows), p=squares / squares.sum())])
        squares = np.minimum(squares, _squares(windows - centres[-1]))
    return np.array(centres)


def _nearest(windows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    closeness = windows @ centres.T
    closeness -= _squares(centres) / 2
    return closeness.argmax(axis=1)


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
