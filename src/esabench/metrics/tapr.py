"""TaPR (Hwang et al., CIKM 2019) and eTaPR (Hwang et al., SAC 2022), from the pairs of ranges that meet."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, ratio, triple
from esabench.metrics.samples import ScoredRows


def _shared(truth: Intervals, alarms: Intervals) -> tuple[np.ndarray, np.ndarray, Intervals]:
    """Return, for each pair that meets, the true range's index, the alarm range's, and the samples they share."""
    alarm, true = alarms.pairs(truth)
    return true, alarm, alarms.intersection(truth)


def tapr(samples: ScoredRows) -> Metrics:
    """Return TaPR's precision, recall and F1.

    Both are alpha x (share of ranges with portion > theta) + (1 - alpha) x (mean portion): recall over the true ranges,
    precision over the alarm ranges. A portion is a range's overlap over its length.
    Up to `delta` samples after a true range count in part.
    """
    truth, alarms, settings = samples.truth, samples.alarms, samples.settings
    if not len(alarms):
        return triple("tapr", 0, 0)
    true, alarm, shared = _shared(truth, alarms)
    overlaps = shared.lengths.astype(float)
    if settings.delta:
        late_true, late_alarm, late_overlaps = _late_overlaps(truth, alarms, settings.delta)
        true = np.append(true, late_true)
        alarm = np.append(alarm, late_alarm)
        overlaps = np.append(overlaps, late_overlaps)

    def score(portions: np.ndarray) -> float:
        return settings.alpha * (portions > settings.theta).mean() + (1 - settings.alpha) * portions.mean()

    precision = score(_portions(alarms, alarm, overlaps))
    recall = score(np.minimum(_portions(truth, true, overlaps), 1))
    return triple("tapr", precision, recall)


def _late_overlaps(truth: Intervals, alarms: Intervals, delta: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pairs that meet in the `delta` samples after a true range: its index, the alarm's, and the overlap.

    Sample i of such a section of n samples weighs 1 / (1 + exp(-6 + 12 i / (n - 1))).
    """
    latest_ends = np.append(truth.starts[1:] + 1, 2**62)
    sections = Intervals(truth.ends, np.minimum(truth.ends + delta, latest_ends))
    section, alarm, inside = _shared(sections, alarms)
    pair = np.repeat(np.arange(len(inside)), inside.lengths)
    steps = inside.positions() - sections.starts[section][pair]
    weights = 1 / (1 + np.exp(-6 + 12 * ratio(steps, sections.lengths[section][pair] - 1)))
    return section, alarm, np.bincount(pair, weights, len(inside))


def _portions(ranges: Intervals, owners: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """Return each range's summed overlap over its length. `owners` says which range each overlap belongs to."""
    return np.bincount(owners, overlaps, len(ranges)) / ranges.lengths


def etapr(samples: ScoredRows) -> Metrics:
    """Return eTaPR's precision, recall and F1.

    All overlaps with ranges whose portion falls short of their theta are pruned. A range then scores (1 + portion) / 2
    if its portion reaches its theta, and otherwise 0. Recall is the mean score of the true ranges. Precision is that
    of the alarm ranges, each weighed by the square root of its length.
    """
    truth, alarms, settings = samples.truth, samples.alarms, samples.settings
    if not len(alarms):
        return triple("etapr", 0, 0)
    true, alarm, shared = _shared(truth, alarms)
    overlaps = shared.lengths
    while True:  # Dropping one overlap can push another below its limit.
        before = overlaps.sum()
        overlaps[_portions(truth, true, overlaps)[true] < settings.theta_r] = 0
        overlaps[_portions(alarms, alarm, overlaps)[alarm] < settings.theta_p] = 0
        if overlaps.sum() == before:
            break

    def scores(portions: np.ndarray, theta: float) -> np.ndarray:
        return np.where(portions >= theta, (1 + portions) / 2, 0)

    alarm_scores = scores(_portions(alarms, alarm, overlaps), settings.theta_p)
    precision = np.average(alarm_scores, weights=np.sqrt(alarms.lengths))
    recall = scores(_portions(truth, true, overlaps), settings.theta_r).mean()
    return triple("etapr", precision, recall)
