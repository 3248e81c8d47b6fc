"""VUS-ROC and VUS-PR (Paparrizos et al., VLDB 2022), as TSB-AD computes them."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics
from esabench.metrics.samples import ScoredRows

_THRESHOLDS = 250
_FAR = 2**61


def vus(samples: ScoredRows) -> Metrics:
    """Return the mean, over w = 0..vus_window, of the areas under ROC and PR curves of 250 thresholds.

    A sample at distance d <= w / 2 from a true range has the soft label sqrt(1 - d / w), and 1 if it is that
    near to two. Recall is scaled by the share of widened ranges that hold a flag. Only those near samples and
    one count for each threshold are looked at.
    """
    ranked, window = samples.sorted_scores, samples.settings.vus_window
    truth, length, positives = samples.truth, samples.length, samples.truth.total()
    thresholds = ranked.ascending[::-1][np.linspace(0, length - 1, _THRESHOLDS).astype(int)]
    true, false = ranked.counts(thresholds)

    def first_flagging(scores: np.ndarray) -> np.ndarray:
        """Return, for each score, the position of the first of the descending thresholds that flags it."""
        return _THRESHOLDS - np.searchsorted(thresholds[::-1], scores, "right")

    def by_threshold(firsts: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return how many items, or how much of their weight, each threshold flags."""
        return np.bincount(firsts, weights, _THRESHOLDS).cumsum()

    near, distance, second_distance, nearest_range = _near_samples(truth, length, window // 2)
    sample_firsts = first_flagging(ranked.at(near))
    range_firsts = first_flagging(ranked.peaks)
    gaps = np.append(_FAR, truth.starts[1:] - truth.ends[:-1])
    # By w and threshold: the sum of the flagged soft labels, and the share of widened ranges that hold a flag.
    soft = np.empty((window + 1, _THRESHOLDS))
    share = np.empty((window + 1, _THRESHOLDS))
    for half in range(window // 2 + 1):
        # The ranges widen by the samples at distance `half`, and those that then overlap form one region.
        start, stop = np.searchsorted(distance, [half, half + 1])
        np.minimum.at(range_firsts, nearest_range[start:stop], sample_firsts[start:stop])
        region_firsts = np.minimum.reduceat(range_firsts, np.flatnonzero(gaps >= 2 * half))
        distances = np.where(second_distance[:stop] <= half, 0, distance[:stop])
        for w in range(2 * half, min(2 * half + 1, window) + 1):
            labels = np.sqrt(1 - np.arange(half + 1) / max(w, 1))
            soft[w] = by_threshold(sample_firsts[:stop], labels[distances])
            share[w] = by_threshold(region_firsts) / len(region_firsts)

    weight = positives + soft / 2
    recall = np.minimum((true + soft) / weight, 1) * share
    pr_areas = (np.diff(recall, prepend=0) * (true + soft) / (true + false)).sum(1)
    areas: Metrics = {"vus_pr": float(pr_areas.mean())}
    if positives < length:
        false_rate = (false - soft) / (length - weight)
        roc_areas = np.trapezoid(_from_0_to_1(recall), _from_0_to_1(false_rate))
        areas["vus_roc"] = float(roc_areas.mean())
    return areas


def _from_0_to_1(curves: np.ndarray) -> np.ndarray:
    """Return the rows with a 0 before and a 1 after each."""
    return np.pad(curves, ((0, 0), (1, 1)), constant_values=(0, 1))


def _near_samples(truth: Intervals, length: int, reach: int) -> tuple[np.ndarray, ...]:
    """Return the samples outside the true ranges that lie within `reach` of one, nearest first.

    With them come their distances to the nearest and to the second nearest range, and the nearest range's index.
    """
    outside = Intervals(np.append(0, truth.ends), np.append(truth.starts, length))
    near = outside.intersection(Intervals.of(truth.starts - reach, truth.ends + reach)).positions()
    following = np.searchsorted(truth.starts, near)
    # Two far ranges at each end give every sample two ranges on either side.
    lasts = np.append([-_FAR, -_FAR], truth.ends - 1)
    starts = np.append(truth.starts, [_FAR, _FAR])
    left = near - lasts[following + 1]
    right = starts[following] - near
    next_but_one = np.minimum(near - lasts[following], starts[following + 1] - near)
    nearest = np.minimum(left, right)
    second = np.minimum(np.maximum(left, right), next_but_one)
    nearest_range = np.where(left <= right, following - 1, following)
    order = np.argsort(nearest, kind="stable")
    return near[order], nearest[order], second[order], nearest_range[order]
