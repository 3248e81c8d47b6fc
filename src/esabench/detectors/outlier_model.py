"""Any pyod or scikit-learn outlier model."""

import warnings
from typing import Any

import numpy as np
from scipy.stats import skew

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import rows_in_a_chunk
from esabench.detectors.foreign.batches import context_for, score_in_batches
from esabench.detectors.foreign.estimator import copy_of, seeded, window_of
from esabench.errors import require


class OutlierModel:
    """A row's features are the targets over the `window` rows that end on it, channel by channel.

    An estimator wants its training rows in memory, so it gets at most `max_train_rows`: a seeded sample or, if it
    reads its rows as a time series, the latest. No score depends on how the test rows are cut into chunks.

    Parameters
    ----------
    estimator
        A pyod or scikit-learn outlier model, not yet fitted.
    standardize
        Whether the estimator gets standardized values, or raw ones.

    Examples
    --------
    >>> from sklearn.svm import OneClassSVM
    >>> esabench.run(OutlierModel(OneClassSVM(), max_train_rows=2000), "mission=demo")
    """

    # A detector that was kept without this attribute scores as it did then.
    _tails: "_TrainingTails | None" = None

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
        if _reads_a_series(self.estimator):
            self._starts = np.arange(windows - count, windows)
        else:
            self._starts = np.sort(np.random.default_rng(self.seed).choice(windows, count, replace=False))
        features = self._features(train, self._starts)
        with seeded(self.seed):
            self.estimator.fit(features)
        kind = _class_path(type(self.estimator))
        if kind in ("pyod.models.copod.COPOD", "pyod.models.ecod.ECOD"):
            self._tails = _TrainingTails(features, averages=kind.endswith("COPOD"))

    @property
    def rows_read_ahead(self) -> int | None:
        """pyod's TimeSeriesOD gives a window's score to all of its rows. Of other estimators, only the probe knows."""
        is_windowed = _class_path(type(self.estimator)) == "pyod.models.ts_od.TimeSeriesOD"
        return self.estimator.window_size - 1 if is_windowed else None

    @property
    def rows_of_history(self) -> int | None:
        """It is known only of pyod's and scikit-learn's estimators that judge each row by itself."""
        is_known = type(self.estimator).__module__.startswith(("pyod.", "sklearn."))
        return self.window - 1 if is_known and not _reads_a_series(self.estimator) else None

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
            own = self._score_features(self._features(self._train, self._starts))
        scores = np.full(len(self._train), np.nan)
        scores[self._starts + self.window - 1] = np.ravel(own)
        return scores

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.full(len(test), np.nan)
        by_window = scores[self.window - 1 :]
        context = context_for(window_of(self.estimator)) if _reads_a_series(self.estimator) else 0
        chunk_rows = rows_in_a_chunk(len(test.targets) * self.window * max(context // 2, 1), "cpu")

        def read(rows: slice) -> np.ndarray:
            return self._features(test, np.arange(rows.start, rows.stop))

        if len(by_window):
            by_window[:] = score_in_batches(self._score_features, read, len(by_window), chunk_rows, context)
        return scores

    def _score_features(self, features: np.ndarray) -> np.ndarray:
        """Return a score for each row of features; higher is more anomalous."""
        if self._tails:
            return self._tails.scores(features)
        estimator = copy_of(self.estimator)
        with seeded(self.seed):
            if self._is_pyod:
                return np.ravel(estimator.decision_function(features))
            # scikit-learn scores normal rows higher.
            if getattr(estimator, "score_samples", None):
                return -estimator.score_samples(features)
            return -estimator.decision_function(features)

    def _features(self, data: Telemetry, starts: np.ndarray) -> np.ndarray:
        """Return a row of features for each window that begins at `starts`."""
        windows = data.block(data.targets, starts[:, None] + np.arange(self.window)).transpose(1, 2, 0)
        if self._standardizer:
            windows = self._standardizer.transform(windows)
        return windows.transpose(0, 2, 1).reshape(len(starts), -1)


class _TrainingTails:
    """COPOD's and ECOD's scores, with each row ranked among the training rows and itself alone.

    pyod ranks it among the whole batch too, so that it reads later rows, and a long anomaly becomes the norm.
    """

    def __init__(self, features: np.ndarray, averages: bool) -> None:
        self.ordered, self.averages = np.sort(features.T), averages
        with warnings.catch_warnings(action="ignore"):  # A constant feature has no skew.
            self.skew_signs = np.sign(np.nan_to_num(skew(features)))

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Return the sum over the features of -log of a tail's probability.

        ECOD takes the rarer tail, and COPOD the mean of both. Either takes the tail on the side of the feature's
        skew instead if that is larger; with no skew, that is both tails together.
        """
        total, rows = np.zeros(len(features)), self.ordered.shape[1]
        for values, ordered, sign in zip(features.T, self.ordered, self.skew_signs):
            left = -np.log((np.searchsorted(ordered, values, "right") + 1) / (rows + 1))
            right = -np.log((rows - np.searchsorted(ordered, values, "left") + 1) / (rows + 1))
            by_skew = left * (sign <= 0) + right * (sign >= 0)
            total += np.maximum(by_skew, (left + right) / 2 if self.averages else np.maximum(left, right))
        return total


def _class_path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _reads_a_series(estimator: object) -> bool:
    """Return whether an estimator takes its rows to be consecutive in time."""
    is_pyods = any(kind.__module__.startswith("pyod.models.ts_") for kind in type(estimator).__mro__)
    return is_pyods or isinstance(getattr(estimator, "window_size", None), int)
