"""Sliding minimum distance: the latest raw samples look like none just before them."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from esabench.data.mission.samples import Samples
from esabench.data.telemetry import Telemetry
from esabench.detectors.fences import Fenced
from esabench.errors import require


@dataclass(frozen=True)
class Lengths:
    """In samples."""

    window: int
    history: int
    stride: int

    def halved(self) -> "Lengths":
        """Return lengths of about half the size, whose window is still a multiple of the stride."""
        window = max(self.window // 2, 1)
        stride = min(self.stride, window)
        return Lengths(window // stride * stride, max(self.history // 2, 1), stride)

    def distances(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the position of each window's last sample, and its distance."""
        lasts = np.arange(self.history + self.window - 1, len(values), self.stride)
        return lasts, _distances(values.astype(np.float64), self.window, self.history, self.stride, len(lasts))

    def nominal_distances(self, samples: Samples) -> np.ndarray:
        """Return the distances of the windows that hold no labelled sample."""
        lasts, distances = self.distances(samples.values)
        labelled = np.cumsum(samples.codes != 0)
        return distances[labelled[lasts] == labelled[lasts - self.window]]


class SlidingDistance(Fenced):
    """Every `stride` samples, the least Euclidean distance from the latest `window` to any in the `history` before.

    It is stamped at the window's last sample, when it is known. Its authors stamp it at the first.
    A channel whose training part gives no distance has its window and history halved, until together they take at most
    half of that part and give some.

    Examples
    --------
    >>> esabench.run("sliding_distance", "mission=demo", "detector.model.window=50")
    """

    rows_of_history = 0

    def __init__(self, window: int = 100, history: int = 750, stride: int = 5, off_grid: bool = False) -> None:
        require(
            1 <= stride <= window <= history and window % stride == 0,
            "The sliding distance needs stride <= window <= history, and a window that is a multiple of the stride.",
        )
        super().__init__(off_grid)
        self.window, self.history, self.stride = window, history, stride

    @property
    def samples_of_history(self) -> int:
        """The latest window may end a stride ago, and `excess` may skip up to another window."""
        return self.history + 2 * self.window + self.stride

    def fit(self, train: Telemetry) -> None:
        self._lengths: dict[str, Lengths] = {}
        super().fit(train)

    def distances(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the position of each window's last sample, and its distance, at the lengths that were asked for."""
        return Lengths(self.window, self.history, self.stride).distances(values)

    def nominal(self, name: str, samples: Samples) -> np.ndarray:
        lengths = Lengths(self.window, self.history, self.stride)
        distances = lengths.nominal_distances(samples)
        while not len(distances) and lengths.history > 1:
            lengths = lengths.halved()
            if lengths.history + lengths.window <= max(len(samples.values) // 2, 2):
                distances = lengths.nominal_distances(samples)
        require(
            len(distances),
            f"'{name}' is too short: the sliding distance needs an unlabelled training sample after the first, "
            f"and it has {len(samples.values):,} in all; leave it out or train on more data.",
        )
        self._lengths[name] = lengths
        return distances

    def for_channel(self, name: str) -> "SlidingDistance":
        own = self._lengths[name]
        return SlidingDistance(own.window, own.history, own.stride)

    def excess(self, samples: Samples, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        skipped = -samples.first_sample % self.window  # Strides and sums count from the series' first sample.
        lasts, distances = self.distances(samples.values[skipped:])
        return samples.times[skipped + lasts], distances - high


@njit(cache=True, nogil=True, fastmath={"reassoc", "nnan", "nsz"})
def _distances(x: np.ndarray, window: int, history: int, stride: int, count: int) -> np.ndarray:
    """Return the least distance of each of `count` windows of the values `x`.

    Squared differences are summed for all lags at once, in blocks of `stride` samples.
    A window is the tail of one group of blocks and the head of the next. Nothing is ever subtracted, so a huge
    value leaves no rounding behind, and a repeated window is at exactly 0.
    """
    blocks, lags = window // stride, history - window + 1
    result, head = np.empty(count), np.zeros(lags)
    sums = np.zeros((blocks + 1, lags))  # Before a block's turn, its row holds the last group's tail from it on.
    for block in range(count + blocks - 1 if count else 0):
        place = block % blocks
        own, tail = sums[place], sums[place + 1]
        own[:] = 0
        for t in range(history + block * stride, history + (block + 1) * stride):
            past, value = x[t - history : t - window + 1], x[t]
            for lag in range(lags):
                own[lag] += (value - past[lag]) ** 2
        for lag in range(lags):
            head[lag] += own[lag]
        if block >= blocks - 1:
            least = np.inf
            for lag in range(lags):
                least = min(least, head[lag] + tail[lag])
            result[block - blocks + 1] = np.sqrt(least)
        if place == blocks - 1:
            head[:] = 0
            for row in range(blocks - 2, -1, -1):
                earlier, later = sums[row], sums[row + 1]
                for lag in range(lags):
                    earlier[lag] += later[lag]
    return result
