"""Aspect 5: affiliation, after Huet et al. (KDD 2022), averaged over events."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, f_score, triple
from esabench.metrics.samples import Samples
from esabench.metrics.truth import Truth
from esabench.metrics.zones import zone_values


def affiliation(truth: Truth, alarms: Intervals, beta: float) -> Metrics:
    """Return the mean over events of affiliation precision and recall, and their F; `zone_values` has the formulas.

    An event's value is the mean over the zones of its label rows. Zones shared with an unselected event are dropped.
    A zone without alarms has precision 0.5 and recall 0.
    """
    labelled = Intervals(truth.labelled.starts, np.maximum(truth.labelled.ends, truth.labelled.starts + 1))
    # The span's last instant has a length only where a point, a row's or an alarm's, stands on it.
    label_on_the_end = labelled.starts[-1] == truth.end
    alarm_on_the_end = len(alarms) > 0 and alarms.starts[-1] == truth.end
    end = truth.end + 1 if label_on_the_end or alarm_on_the_end else truth.end
    zone_precision, zone_recall, zone_official = zone_values(labelled, alarms.clip(truth.start, end), truth.start, end)
    zone_precision[np.isnan(zone_precision)] = 0.5

    rows = truth.all_rows
    zone = np.searchsorted(labelled.starts, rows.start, "right") - 1
    kept = ~np.isin(zone, zone[rows.event < 0])
    counts = np.bincount(rows.event[kept])
    if not counts.any():
        return {}

    def mean_over_events(by_zone: np.ndarray) -> float:
        sums = np.bincount(rows.event[kept], by_zone[zone[kept]])
        return float(np.mean(sums[counts > 0] / counts[counts > 0]))

    precision = mean_over_events(zone_precision)
    recall = mean_over_events(zone_recall)
    official = mean_over_events(zone_official)
    return triple("affiliation", precision, recall, beta) | {
        "affiliation_recall_official": float(official),
        "affiliation_f_official": float(f_score(precision, official, beta)),
    }


def huet(samples: Samples) -> Metrics:
    """Return affiliation as Huet et al. define it, on samples.

    Precision is the mean over the zones that hold an alarm, and recall the mean over all zones.
    """
    truth, alarms = samples.truth, samples.alarms
    if not len(alarms):
        return {"huet_recall": 0.0}
    # Scaling keeps the bends of the integrands, which fall on quarters of a sample, on integers.
    doubled_truth = Intervals(2 * truth.starts, 2 * truth.ends)
    doubled_alarms = Intervals(2 * alarms.starts, 2 * alarms.ends)
    precision, recall, _ = zone_values(doubled_truth, doubled_alarms, 0, 2 * samples.length)
    return triple("huet", float(np.nanmean(precision)), recall.mean())
