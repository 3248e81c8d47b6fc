"""Subsequence PCA: the principal component classifier of Shyu et al. (2003), on the windows of each target."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from esabench.detectors.windowed.base import WindowDistance
from esabench.errors import require

_MOST_WINDOWS = 100_000


class SubPca(WindowDistance):
    """A window's distance is the root of the mean, over the components, of projection ** 2 / variance.

    So it is far if it moves along a component on which the nominal windows hardly vary.

    Parameters
    ----------
    window
        The rows in a window.
    ridge
        What is added to each component's variance, as a share of the channel's. It keeps a component that has no
        variance in training from turning rounding into an alarm.

    Examples
    --------
    >>> esabench.run("sub_pca", "mission=demo", "detector.model.window=32")
    """

    def __init__(self, window: int = 16, ridge: float = 0.001) -> None:
        require(ridge > 0, f"detector.model.ridge must be above 0, not {ridge}.")
        super().__init__(window)
        self.ridge = ridge

    def learn(self, values: np.ndarray, is_nominal: np.ndarray) -> np.ndarray:
        """Return the components as columns, each divided by its standard deviation."""
        windows = self.sample(values, is_nominal, _MOST_WINDOWS)  # Standardizing has centred them.
        variances, components = np.linalg.eigh(windows.T @ windows / len(windows))
        return components / np.sqrt(variances.clip(min=0) + self.ridge)

    def distances(self, values: np.ndarray, learned: np.ndarray) -> np.ndarray:
        projections = sliding_window_view(values, self.window).copy() @ learned
        return np.sqrt(np.einsum("ij,ij->i", projections, projections) / self.window)
