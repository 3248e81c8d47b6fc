"""Metrics over all thresholds, from one sort of the scores."""

from functools import cached_property
from typing import Literal

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.point_adjust import count_f1
from esabench.metrics.ratios import Metrics
from esabench.metrics.tapr import tapr

_TAPR_THRESHOLDS = 1000


class Ranked:
    """Scores beside the true ranges. A threshold flags the scores at or above it, and NaN ranks lowest."""

    def __init__(self, truth: Intervals, scores: np.ndarray) -> None:
        self.truth = truth
        self.scores = scores
        self.ascending = np.sort(scores)
        # NumPy sorts NaN last; they move to the front as -inf.
        missing = len(scores) - int(np.searchsorted(self.ascending, scores.dtype.type(np.nan)))
        if missing:
            self.ascending[missing:] = self.ascending[:-missing]
            self.ascending[:missing] = -np.inf

    def at(self, samples: np.ndarray) -> np.ndarray:
        """Return the scores of these samples, with -inf for NaN."""
        return np.fmax(self.scores[samples], -np.inf)

    @cached_property
    def true_scores(self) -> np.ndarray:
        """The scores of the samples inside the true ranges, in the order of the ranges."""
        return self.at(self.truth.positions())

    @cached_property
    def _true_ascending(self) -> np.ndarray:
        return np.sort(self.true_scores)

    @cached_property
    def peaks(self) -> np.ndarray:
        """Each true range's largest score."""
        return np.maximum.reduceat(self.true_scores, np.cumsum(self.truth.lengths) - self.truth.lengths)

    def counts(self, thresholds: np.ndarray, strictly: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the true and the false positives at each threshold. `strictly` flags only scores above it."""
        side: Literal["left", "right"] = "right" if strictly else "left"
        true = len(self._true_ascending) - np.searchsorted(self._true_ascending, thresholds, side)
        flagged = len(self.ascending) - np.searchsorted(self.ascending, thresholds, side)
        return true, flagged - true


def curves(ranked: Ranked) -> Metrics:
    """Return AUC-ROC, average precision, and the best point-wise and PA F1 of any threshold.

    AUC-ROC = 1 - (pairs in which a nominal sample outranks a true one, a tie counting half) / (positives x negatives).
    Average precision is the mean, over the true samples, of TP / (TP + FP) with that sample's score as the threshold.
    Recall changes only at a true sample's score, so no other threshold need be tried.
    """
    thresholds, weights = np.unique(ranked.true_scores, return_counts=True)
    true, false = ranked.counts(thresholds)
    positives = int(weights.sum())
    negatives = len(ranked.scores) - positives
    _, false_above = ranked.counts(thresholds, strictly=True)
    outranked = weights @ ((false + false_above) / 2)
    # Under point adjustment, a whole range is found as soon as the threshold falls to its peak.
    order = np.argsort(ranked.peaks)[::-1]
    _, false_at_peaks = ranked.counts(ranked.peaks[order])
    adjusted = count_f1(np.cumsum(ranked.truth.lengths[order]), false_at_peaks, positives)
    return {
        "auc_roc": float(1 - outranked / positives / negatives) if negatives else None,
        "auc_pr": float(weights @ (true / (true + false)) / positives),
        "oracle_point_f1": float(count_f1(true, false, positives).max()),
        "oracle_pa_f1": float(adjusted.max()),
    }


def oracle_tapr(ranked: Ranked, theta: float, delta: int, alpha: float) -> Metrics:
    """Return the best TaPR F1 of 1,000 thresholds, evenly spaced from the lowest finite score to the highest."""
    finite = ranked.ascending[np.isfinite(ranked.ascending)].astype(np.float64)
    thresholds = np.unique(np.linspace(finite[0], finite[-1], _TAPR_THRESHOLDS)) if len(finite) else [np.inf]
    f1_scores = []
    for threshold in thresholds:
        alarms = Intervals.from_flags(ranked.scores >= threshold)
        f1_scores.append(tapr(ranked.truth, alarms, theta, delta, alpha)["tapr_f1"])
    return {"oracle_tapr_f1": max(f1_scores)}
