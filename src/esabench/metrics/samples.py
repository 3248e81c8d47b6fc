"""What a sample-based metric is given: the labels, the flags and the scores of the test rows, and its settings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from esabench.errors import require
from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics


@dataclass(frozen=True)
class SampleSettings:
    """The keys under `metrics.` in a config."""

    theta: float = 0.5
    delta: int = 0
    alpha: float = 0.5
    theta_p: float = 0.5
    theta_r: float = 0.1
    vus_window: int = 100
    oracle_tapr: bool = False

    def __post_init__(self) -> None:
        for name in ("theta", "alpha", "theta_p", "theta_r"):
            require(0 <= getattr(self, name) <= 1, f"{name} must lie from 0 to 1, not {getattr(self, name)}.")
        for name, most in (("delta", 10**9), ("vus_window", 10**5)):
            value = getattr(self, name)
            require(
                isinstance(value, int | np.integer) and 0 <= value <= most,
                f"{name} must be a whole number from 0 to {most:,}.",
            )

    def as_metrics(self) -> Metrics:
        """Return the settings under the names that they have in metrics.json."""
        return {
            "tapr_theta": self.theta,
            "tapr_delta": self.delta,
            "tapr_alpha": self.alpha,
            "etapr_theta_p": self.theta_p,
            "etapr_theta_r": self.theta_r,
            "vus_window": self.vus_window,
        }


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """A series of `length` rows. A range is a run of rows; `truth.to_flags(length)` gives a boolean for each row."""

    length: int
    truth: Intervals
    """The labelled ranges. There is at least one."""
    alarms: Intervals
    """The flagged ranges. There may be none."""
    scores: np.ndarray
    """A score for each row, NaN where the detector gave none. Only a metric that needs scores may read it."""
    settings: SampleSettings

    @cached_property
    def sorted_scores(self) -> "SortedScores":
        return SortedScores(self.truth, self.scores)


class SortedScores:
    """The scores, sorted once for all metrics. A threshold flags the scores at or above it, and NaN is lowest."""

    def __init__(self, truth: Intervals, scores: np.ndarray) -> None:
        self.truth = truth
        self.scores = scores
        self.ascending = np.sort(scores)
        # NumPy sorts NaN last; they move to the front as -inf.
        missing = len(scores) - int(np.searchsorted(self.ascending, scores.dtype.type(np.nan)))
        if missing:
            self.ascending[missing:] = self.ascending[:-missing]
            self.ascending[:missing] = -np.inf
        self.true_scores = self.at(truth.positions())
        """The scores of the samples inside the true ranges, in the order of the ranges."""
        self._true_ascending = np.sort(self.true_scores)
        self.peaks = np.maximum.reduceat(self.true_scores, np.cumsum(truth.lengths) - truth.lengths)
        """Each true range's largest score."""

    def at(self, samples: np.ndarray) -> np.ndarray:
        """Return the scores of these samples, with -inf for NaN."""
        return np.fmax(self.scores[samples], -np.inf)

    def counts(self, thresholds: np.ndarray, strictly: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the true and the false positives at each threshold. `strictly` flags only scores above it."""
        side: Literal["left", "right"] = "right" if strictly else "left"
        true = len(self._true_ascending) - np.searchsorted(self._true_ascending, thresholds, side)
        flagged = len(self.ascending) - np.searchsorted(self.ascending, thresholds, side)
        return true, flagged - true
