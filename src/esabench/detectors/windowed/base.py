"""What the detectors share that score each target by a distance of its latest window."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from esabench.console import progress
from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import slices
from esabench.errors import require
from esabench.threads import thread_map

_ROWS_IN_A_CHUNK = 1 << 14
_LEAST_UNIT = 0.05  # A channel that repeats itself exactly in training has no distance to measure others by.


def ends_a_nominal_window(codes: np.ndarray, window: int) -> np.ndarray:
    """Return a mask of the rows that have no label, and none on the `window - 1` rows before."""
    return ~maximum_filter1d(codes != 0, window, origin=(window - 1) // 2)


def unit_of(nominal_distances: np.ndarray) -> float:
    """Return what to divide a target's distances by, so that one level serves all targets.

    It lies halfway between the 99th percentile and the largest, so no nominal training window scores 2.
    """
    return float(np.quantile(nominal_distances, [0.99, 1]).mean()) + _LEAST_UNIT


class WindowDistance(ABC):
    """A target's score is its latest window's distance, divided by a unit from its nominal training windows."""

    rows_read_ahead = 0

    def __init__(self, window: int) -> None:
        require(window >= 2, f"detector.model.window must be at least 2, not {window}.")
        self.window = window

    @property
    def rows_of_history(self) -> int:
        """How many earlier rows a row's score depends on."""
        return self.window - 1

    @abstractmethod
    def learn(self, values: np.ndarray, is_nominal: np.ndarray) -> np.ndarray:
        """Return what `distances` needs to know of a target's standardized training values.

        `is_nominal` says of each window, by its first row, whether it is free of labels.
        """

    @abstractmethod
    def distances(self, values: np.ndarray, learned: np.ndarray) -> np.ndarray:
        """Return the distance of each whole window of some standardized values, as a root mean square over its rows."""

    def fit(self, train: Telemetry) -> None:
        self._standardizer = Standardizer(binary=False).fit(train, train.targets)

        def fit_target(target: int) -> tuple[np.ndarray, float]:
            name = train.targets[target]
            is_nominal = ends_a_nominal_window(train.codes(name), self.window)[self.window - 1 :]
            require(
                is_nominal.sum() > self.window,
                f"'{name}' has too few unlabelled training windows of {self.window} rows; "
                "lower detector.model.window, leave the channel out, or train on more data.",
            )
            learned = self.learn(self._standardized(train, target), is_nominal)
            nominal = self._all_distances(train, target, learned)[self.window - 1 :][is_nominal]
            return learned, unit_of(nominal)

        self._learned, self._units = zip(*thread_map(fit_target, range(len(train.targets)), most=8))

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.empty((len(test), len(test.targets)), np.float32, order="F")

        def score_target(target: int) -> None:
            scores[:, target] = self._all_distances(test, target, self._learned[target]) / self._units[target]

        with progress("Scoring", len(test.targets)) as task:
            for _ in thread_map(score_target, range(len(test.targets)), most=8):
                task.advance(1)
        return scores

    def sample(self, values: np.ndarray, is_nominal: np.ndarray, most: int) -> np.ndarray:
        """Return at most so many nominal windows, one in each row. They are drawn alike under every seed."""
        firsts = np.flatnonzero(is_nominal)
        if len(firsts) > most:  # Even steps could meet a periodic channel at one phase only.
            firsts = np.random.default_rng(0).choice(firsts, most, replace=False)
        return sliding_window_view(values, self.window)[firsts]

    def _standardized(self, data: Telemetry, target: int, rows: slice = slice(None)) -> np.ndarray:
        values = data.column(data.targets[target])[rows].astype(np.float64)
        values -= self._standardizer.offset[target]
        values /= self._standardizer.scale[target]
        return values

    def _all_distances(self, data: Telemetry, target: int, learned: np.ndarray) -> np.ndarray:
        """Return the distance of the window that ends at each row, and NaN before the first whole one."""
        # float32 drops the last bits, which vary with a window's place in a matrix product.
        result = np.full(len(data), np.nan, np.float32)
        for rows in slices(len(data), max(_ROWS_IN_A_CHUNK, 16 * self.rows_of_history)):
            count = rows.stop - max(rows.start, self.window - 1)
            if count > 0:
                values = self._standardized(data, target, slice(max(rows.start - self.rows_of_history, 0), rows.stop))
                result[rows.stop - count : rows.stop] = self.distances(values, learned)[-count:]
        return result
