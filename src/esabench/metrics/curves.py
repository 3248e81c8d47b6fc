"""Metrics over all thresholds, from one sort of the scores."""

from dataclasses import replace

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.point_adjust import count_f1
from esabench.metrics.ratios import Metrics
from esabench.metrics.samples import ScoredRows
from esabench.metrics.tapr import tapr

_TAPR_THRESHOLDS = 1000


def curves(samples: ScoredRows) -> Metrics:
    """Return AUC-ROC, average precision, and the best point-wise and PA F1 of any threshold.

    AUC-ROC = 1 - (pairs in which a nominal sample outranks a true one, a tie counting half) / (positives x negatives).
    Average precision is the mean, over the true samples, of TP / (TP + FP) with that sample's score as the threshold.
    Recall changes only at a true sample's score, so no other threshold need be tried.
    """
    ranked = samples.sorted_scores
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


def oracle_tapr(samples: ScoredRows) -> Metrics:
    """Return the best TaPR F1 of 1,000 thresholds, evenly spaced from the lowest finite score to the highest."""
    ascending = samples.sorted_scores.ascending
    finite = ascending[np.isfinite(ascending)].astype(np.float64)
    thresholds = np.unique(np.linspace(finite[0], finite[-1], _TAPR_THRESHOLDS)) if len(finite) else [np.inf]
    f1_scores = []
    for threshold in thresholds:
        alarms = Intervals.from_flags(samples.scores >= threshold)
        f1_scores.append(tapr(replace(samples, alarms=alarms))["tapr_f1"])
    return {"oracle_tapr_f1": max(f1_scores)}
