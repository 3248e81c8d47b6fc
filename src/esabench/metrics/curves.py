"""Metrics over all thresholds, from one sort of the scores."""

from functools import cached_property

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.point_adjust import count_f1
from esabench.metrics.ratios import Metrics
from esabench.metrics.tapr import tapr

_TAPR_THRESHOLDS = 1000


class Ranked:
    """Scores beside the true ranges. A threshold flags the scores at or above it, and NaN ranks lowest."""

    def __init__(self, truth: Intervals, scores: np.ndarray) -> None:
        self.truth, self.scores, self.ascending = truth, scores, np.sort(scores)
        if missing := len(scores) - int(np.searchsorted(self.ascending, scores.dtype.type(np.nan))):
            self.ascending[missing:] = self.ascending[:-missing]
            self.ascending[:missing] = -np.inf

    def at(self, samples: np.ndarray) -> np.ndarray:
        return np.fmax(self.scores[samples], -np.inf)

    @cached_property
    def true_scores(self) -> np.ndarray:
        """In the order of the ranges."""
        return self.at(self.truth.positions())

    @cached_property
    def _true_ascending(self) -> np.ndarray:
        return np.sort(self.true_scores)

    @cached_property
    def peaks(self) -> np.ndarray:
        """Each true range's largest score."""
        return np.maximum.reduceat(self.true_scores, np.cumsum(self.truth.lengths) - self.truth.lengths)

    def counts(self, thresholds: np.ndarray, strictly: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """True and false positives."""
        true, flagged = (
            len(ordered) - np.searchsorted(ordered, thresholds, "right" if strictly else "left")
            for ordered in (self._true_ascending, self.ascending)
        )
        return true, flagged - true


def curves(ranked: Ranked) -> Metrics:
    """AUC-ROC, average precision, and the best point-wise and PA F1 of any threshold.

    Recall changes only at a true sample's score, so no other threshold need be tried.
    """
    thresholds, weights = np.unique(ranked.true_scores, return_counts=True)
    true, false = ranked.counts(thresholds)
    positives = int(weights.sum())
    negatives = len(ranked.scores) - positives
    outranked = weights @ ((false + ranked.counts(thresholds, strictly=True)[1]) / 2)
    order = np.argsort(ranked.peaks)[::-1]
    adjusted = count_f1(np.cumsum(ranked.truth.lengths[order]), ranked.counts(ranked.peaks[order])[1], positives)
    return {
        "auc_roc": float(1 - outranked / positives / negatives) if negatives else None,
        "auc_pr": float(weights @ (true / (true + false)) / positives),
        "oracle_point_f1": float(count_f1(true, false, positives).max()),
        "oracle_pa_f1": float(adjusted.max()),
    }


def oracle_tapr(ranked: Ranked, theta: float, delta: int, alpha: float) -> Metrics:
    """The best TaPR F1 of 1,000 thresholds, evenly spaced from the lowest finite score to the highest."""
    finite = ranked.ascending[np.isfinite(ranked.ascending)].astype(np.float64)
    thresholds = np.unique(np.linspace(finite[0], finite[-1], _TAPR_THRESHOLDS)) if len(finite) else [np.inf]
    results = (tapr(ranked.truth, Intervals.from_flags(ranked.scores >= t), theta, delta, alpha) for t in thresholds)
    return {"oracle_tapr_f1": max(result["tapr_f1"] for result in results)}
