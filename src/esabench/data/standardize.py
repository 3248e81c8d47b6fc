"""Standardization by channel type."""

from collections.abc import Sequence

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.threads import thread_map


class Standardizer:
    """Maps each column to (x - offset) / scale, learned from nominal training rows.

    A column takes its mean and its population standard deviation. A constant one is only centred.

    Parameters
    ----------
    binary
        Whether a column of exactly two integer values maps to 0 and 1 instead.

    Examples
    --------
    >>> esabench.Standardizer().fit(train, train.targets).transform(test)
    """

    columns: list[str]
    offset: np.ndarray
    scale: np.ndarray

    def __init__(self, binary: bool = True) -> None:
        self.binary = binary

    def fit(
        self, train: Telemetry, columns: Sequence[str] | None = None, nominal: np.ndarray | None = None
    ) -> "Standardizer":
        """Learn the `columns` of `train` (by default all), and return this object.

        `nominal` is a mask of the rows to learn from. By default they are each column's unlabelled rows.
        """
        self.columns = list(train.columns if columns is None else columns)

        def statistics(name: str) -> tuple[float, float]:
            """Return a column's offset and scale."""
            values = train.column(name)
            levels = _two_integers(values) if self.binary else None
            if levels is not None:
                low, high = levels
                return low, high - low
            is_nominal = train.codes(name) == 0 if nominal is None else nominal
            kept = values[is_nominal]
            require(len(kept), f"Every training row of '{name}' is labelled; leave it out or train on more data.")
            return kept.mean(dtype=np.float64), kept.std(dtype=np.float64) or 1.0

        pairs = list(thread_map(statistics, self.columns, most=8))
        self.offset, self.scale = np.array(pairs).T.copy()
        return self

    def transform(self, data: Telemetry | np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Return the `rows` of `data`, standardized, as float64 rows x fitted columns.

        `data` is telemetry, or an array of just the fitted columns.
        """
        values = data.block(self.columns, rows).T if isinstance(data, Telemetry) else np.asarray(data)[rows]
        standardized = values - self.offset
        standardized /= self.scale
        return standardized


def _two_integers(values: np.ndarray) -> tuple[float, float] | None:
    """Return the lower and the higher value if there are exactly two and both are integers; else None."""
    low, high = float(values.min()), float(values.max())
    if low < high and low.is_integer() and high.is_integer() and ((values == low) | (values == high)).all():
        return low, high
    return None
