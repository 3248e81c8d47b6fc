"""Any pyod or scikit-learn outlier model."""

from typing import Any

import numpy as np

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import fill_in_chunks
from esabench.errors import require


class OutlierModel:
    """A row's features are the targets over the `window` rows that end on it, channel by channel.

    An estimator wants its training rows in memory, so it gets a seeded sample of at most `max_train_rows`.
    """

    rows_read_ahead = 0

    def __init__(
        self,
        estimator: Any,
        window: int = 1,
        standardize: bool = True,
        max_train_rows: int | None = 100_000,
        seed: int = 42,
    ) -> None:
        require(window >= 1 and (max_train_rows is None or max_train_rows >= 2), "window or max_train_rows is too low.")
        self.estimator, self.window, self.standardize = estimator, window, standardize
        self.max_train_rows, self.seed = max_train_rows, seed
        self._is_pyod = any(kind.__module__.startswith("pyod.") for kind in type(estimator).__mro__)
        if hasattr(estimator, "novelty"):  # Without it, LocalOutlierFactor cannot score new rows.
            estimator.novelty = True
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = seed
        can_score = hasattr(estimator, "decision_function") or hasattr(estimator, "score_samples")
        require(
            hasattr(estimator, "fit") and can_score,
            f"The estimator {type(estimator).__name__} needs fit, and decision_function or score_samples; "
            "name an outlier model in detector.model.estimator._target_.",
        )

    def fit(self, train: Telemetry) -> None:
        self._train = train
        windows = len(train) - self.window + 1
        require(windows >= 2, f"{len(train)} training rows are too few for windows of {self.window}; train on more.")
        self._standardizer = Standardizer(binary=False).fit(train, train.targets) if self.standardize else None
        count = min(self.max_train_rows or windows, windows)
        self._starts = np.sort(np.random.default_rng(self.seed).choice(windows, count, replace=False))
        features = self._features(train, self._starts)
        state = np.random.get_state()
        np.random.seed(self.seed)  # Some of pyod's models draw from the global generator.
        try:
            self.estimator.fit(features)
        finally:
            np.random.set_state(state)

    def __getstate__(self) -> dict[str, Any]:
        """A copy needs no training rows."""
        return {name: value for name, value in vars(self).items() if name != "_train"}

    def training_scores(self) -> np.ndarray:
        """Return the scores of the rows that it was fitted on, and NaN for the other training rows.

        Where the estimator keeps its own scores, they leave each row itself out.
        """
        if self._is_pyod:
            own = self.estimator.decision_scores_
        elif hasattr(self.estimator, "negative_outlier_factor_"):
            own = -self.estimator.negative_outlier_factor_
        else:
            own = self._scores(self._train, self._starts)
        scores = np.full(len(self._train), np.nan)
        scores[self._starts + self.window - 1] = np.ravel(own)
        return scores

    def score(self, test: Telemetry) -> np.ndarray:
        def chunk(rows: slice) -> np.ndarray:
            return self._scores(test, np.arange(rows.start, rows.stop))

        scores = np.full(len(test), np.nan)
        fill_in_chunks(scores[self.window - 1 :], chunk, len(test.targets) * self.window, "cpu")
        return scores

    def _scores(self, data: Telemetry, starts: np.ndarray) -> np.ndarray:
        """Return the scores of the windows that begin at `starts`; higher is more anomalous."""
        features = self._features(data, starts)
        if self._is_pyod:
            return np.ravel(self.estimator.decision_function(features))
        # scikit-learn scores normal rows higher.
        if getattr(self.estimator, "score_samples", None):
            return -self.estimator.score_samples(features)
        return -self.estimator.decision_function(features)

    def _features(self, data: Telemetry, starts: np.ndarray) -> np.ndarray:
        """Return a row of features for each window that begins at `starts`."""
        windows = data.block(data.targets, starts[:, None] + np.arange(self.window)).transpose(1, 2, 0)
        if self._standardizer:
            windows = self._standardizer.transform(windows)
        return windows.transpose(0, 2, 1).reshape(len(starts), -1)
