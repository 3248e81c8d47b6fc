"""VUS-ROC and VUS-PR (Paparrizos et al., VLDB 2022), as TSB-AD computes them."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.curves import Ranked
from esabench.metrics.ratios import Metrics

_THRESHOLDS = 250
_FAR = 2**61


def vus(ranked: Ranked, window: int) -> Metrics:
    """The mean, over w = 0..window, of the areas under ROC and PR curves of 250 thresholds.

    A sample at distance d <= w / 2 from a true range has the soft label sqrt(1 - d / w), and 1 if it is that
    near to two. Recall is scaled by the share of widened ranges that hold a flag. Only those near samples and
    one count for each threshold are looked at.
    """
    truth, length, positives = ranked.truth, len(ranked.scores), ranked.truth.total()
    thresholds = ranked.ascending[::-1][np.linspace(0, length - 1, _THRESHOLDS).astype(int)]
    true, false = ranked.counts(thresholds)

    def first_flagging(scores: np.ndarray) -> np.ndarray:
        return _THRESHOLDS - np.searchsorted(thresholds[::-1], scores, "right")

    def by_threshold(firsts: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(firsts, weights, _THRESHOLDS).cumsum()

    near, nearest, second, owner = _near_samples(truth, length, window // 2)
    firsts, range_firsts = first_flagging(ranked.at(near)), first_flagging(ranked.peaks)
    gaps = np.append(_FAR, truth.starts[1:] - truth.ends[:-1])
    soft, share = np.empty((2, window + 1, _THRESHOLDS))
    for half in range(window // 2 + 1):
        new = slice(*np.searchsorted(nearest, [half, half + 1]))
        np.minimum.at(range_firsts, owner[new], firsts[new])
        regions = np.minimum.reduceat(range_firsts, np.flatnonzero(gaps >= 2 * half))
        distances = np.where(second[: new.stop] <= half, 0, nearest[: new.stop])
        for w in range(2 * half, min(2 * half + 1, window) + 1):
            labels = np.sqrt(1 - np.arange(half + 1) / max(w, 1))
            soft[w], share[w] = (
                by_threshold(firsts[: new.stop], labels[distances]),
                by_threshold(regions) / len(regions),
            )

    weight = positives + soft / 2
    recall = np.minimum((true + soft) / weight, 1) * share
    areas: Metrics = {"vus_pr": float((np.diff(recall, prepend=0) * (true + soft) / (true + false)).sum(1).mean())}
    if positives < length:
        x, y = (
            np.pad(each, ((0, 0), (1, 1)), constant_values=(0, 1))
            for each in ((false - soft) / (length - weight), recall)
        )
        areas["vus_roc"] = float(np.trapezoid(y, x).mean())
    return areas


def _near_samples(truth: Intervals, length: int, reach: int) -> tuple[np.ndarray, ...]:
    """The samples outside the true ranges within `reach` of one, nearest first: their positions, their distances
    to the nearest and to the second nearest range, and which range is the nearest."""
    outside = Intervals(np.append(0, truth.ends), np.append(truth.starts, length))
    near = outside.intersection(Intervals.of(truth.starts - reach, truth.ends + reach)).positions()
    following = np.searchsorted(truth.starts, near)
    lasts, starts = np.append([-_FAR, -_FAR], truth.ends - 1), np.append(truth.starts, [_FAR, _FAR])
    left, right = near - lasts[following + 1], starts[following] - near
    nearest = np.minimum(left, right)
    second = np.minimum(np.maximum(left, right), np.minimum(near - lasts[following], starts[following + 1] - near))
    order = np.argsort(nearest, kind="stable")
    return near[order], nearest[order], second[order], (following - (left <= right))[order]
