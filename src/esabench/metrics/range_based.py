"""Range-based precision and recall (Tatbul et al., NeurIPS 2018).

The paper's other choices are fixed: alpha = 0, so merely touching a range earns nothing, and gamma = 1, so a range that
is covered in several pieces loses nothing.
"""

from collections.abc import Callable

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, triple
from esabench.metrics.samples import ScoredRows


def range_based(samples: ScoredRows) -> Metrics:
    """Return precision, recall and F1 with the flat bias (`range_`) and with the front bias (`range_front_`).

    Recall is the mean, over the true ranges, of the share of each range's weight that alarms cover. Precision is the
    mean, over the alarm ranges, of the share that lies on true ranges. Without alarms, both are 0.
    """
    truth, alarms = samples.truth, samples.alarms
    if not len(alarms):
        return triple("range", 0, 0) | triple("range_front", 0, 0)
    overlaps = alarms.intersection(truth)
    values: Metrics = {}
    for family, weight_of_last in (("range", _flat), ("range_front", _front)):
        precision, recall = (_mean_share(ranges, overlaps, weight_of_last) for ranges in (alarms, truth))
        values |= triple(family, precision, recall)
    return values


def _flat(count: np.ndarray) -> np.ndarray:
    """Return the weight of a range's last `count` rows, if every row weighs 1."""
    return count


def _front(count: np.ndarray) -> np.ndarray:
    """Return the weight of a range's last `count` rows, if the last row weighs 1, the one before it 2, and so on."""
    return count * (count + 1) // 2


def _mean_share(ranges: Intervals, overlaps: Intervals, weight_of_last: Callable[[np.ndarray], np.ndarray]) -> float:
    """Return the mean share of a range's weight that lies in the overlaps. Each overlap lies within one range."""
    owners = ranges[np.searchsorted(ranges.ends, overlaps.ends)]
    weights = weight_of_last(owners.ends - overlaps.starts) - weight_of_last(owners.ends - overlaps.ends)
    return float((weights / weight_of_last(owners.lengths)).sum() / len(ranges))
