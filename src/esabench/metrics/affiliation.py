"""Aspect 5: affiliation, after Huet et al. (KDD 2022), averaged over events."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, f_score, triple
from esabench.metrics.truth import Truth
from esabench.metrics.zones import zone_values


def affiliation(truth: Truth, alarms: Intervals, beta: float) -> Metrics:
    """An event's value is the mean of its rows' zones'. Zones shared with an unselected event are dropped.

    A zone without alarms has precision 0.5 and recall 0.
    """
    labelled = Intervals(truth.labelled.starts, np.maximum(truth.labelled.ends, truth.labelled.starts + 1))
    # The span's last instant has a length only where a point, a row's or an alarm's, stands on it.
    on_the_end = labelled.starts[-1] == truth.end or (len(alarms) > 0 and alarms.starts[-1] == truth.end)
    end = truth.end + bool(on_the_end)
    values = zone_values(labelled, alarms.clip(truth.start, end), truth.start, end)
    values[0, np.isnan(values[0])] = 0.5

    rows = truth.all_rows
    zone = np.searchsorted(labelled.starts, rows.start, "right") - 1
    kept = ~np.isin(zone, zone[rows.event < 0])
    counts = np.bincount(rows.event[kept])
    if not counts.any():
        return {}
    precision, recall, official = (
        np.mean(np.bincount(rows.event[kept], value[zone[kept]])[counts > 0] / counts[counts > 0]) for value in values
    )
    return triple("affiliation", precision, recall, beta) | {
        "affiliation_recall_official": float(official),
        "affiliation_f_official": float(f_score(precision, official, beta)),
    }


def huet(truth: Intervals, alarms: Intervals, length: int) -> Metrics:
    """The original, on samples: precision averages the zones that hold an alarm, and recall all zones."""
    if not len(alarms):
        return {"huet_recall": 0.0}
    # Scaling keeps the bends of the integrands, which fall on quarters of a sample, on integers.
    truth, alarms = (Intervals(2 * each.starts, 2 * each.ends) for each in (truth, alarms))
    precision, recall, _ = zone_values(truth, alarms, 0, 2 * length)
    return triple("huet", np.nanmean(precision), recall.mean())
