"""TaPR (Hwang et al., CIKM 2019) and eTaPR (Hwang et al., SAC 2022), from the pairs of ranges that meet."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, ratio, triple


def _shared(truth: Intervals, alarms: Intervals) -> tuple[np.ndarray, np.ndarray, Intervals]:
    """For each pair that meets: the true range, the alarm range, and the samples that they share."""
    alarm, true = alarms.pairs(truth)
    return true, alarm, alarms.intersection(truth)


def tapr(truth: Intervals, alarms: Intervals, theta: float, delta: int, alpha: float) -> Metrics:
    """alpha x (share of ranges with portion > theta) + (1 - alpha) x (mean portion): recall over true ranges,
    precision over alarm ranges.

    A portion is a range's overlap over its length. Up to `delta` samples after a true range count in part.
    """
    if not len(alarms):
        return triple("tapr", 0, 0)
    true, alarm, shared = _shared(truth, alarms)
    overlaps = shared.lengths.astype(float)
    if delta:
        sections = Intervals(truth.ends, np.minimum(truth.ends + delta, np.append(truth.starts[1:] + 1, 2**62)))
        section, late, inside = _shared(sections, alarms)
        pair = np.repeat(np.arange(len(inside)), inside.lengths)
        steps = inside.positions() - sections.starts[section][pair]
        weights = 1 / (1 + np.exp(-6 + 12 * ratio(steps, sections.lengths[section][pair] - 1)))
        true, alarm = np.append(true, section), np.append(alarm, late)
        overlaps = np.append(overlaps, np.bincount(pair, weights, len(inside)))
    portions = (
        np.bincount(alarm, overlaps, len(alarms)) / alarms.lengths,
        np.minimum(np.bincount(true, overlaps, len(truth)) / truth.lengths, 1),
    )
    precision, recall = (alpha * (each > theta).mean() + (1 - alpha) * each.mean() for each in portions)
    return triple("tapr", precision, recall)


def etapr(truth: Intervals, alarms: Intervals, theta_p: float, theta_r: float) -> Metrics:
    """A range scores (1 + portion) / 2 if its portion reaches its theta, once all overlaps with ranges that
    fall short are pruned. Precision weighs an alarm range by the square root of its length."""
    if not len(alarms):
        return triple("etapr", 0, 0)
    true, alarm, shared = _shared(truth, alarms)
    overlaps, before = shared.lengths, -1

    def portions(index: np.ndarray, ranges: Intervals) -> np.ndarray:
        return np.bincount(index, overlaps, len(ranges)) / ranges.lengths

    while before != (before := overlaps.sum()):
        overlaps[portions(true, truth)[true] < theta_r] = 0
        overlaps[portions(alarm, alarms)[alarm] < theta_p] = 0
    precision, recall = (
        np.where(each >= theta, (1 + each) / 2, 0)
        for each, theta in ((portions(alarm, alarms), theta_p), (portions(true, truth), theta_r))
    )
    return triple("etapr", np.average(precision, weights=np.sqrt(alarms.lengths)), recall.mean())
