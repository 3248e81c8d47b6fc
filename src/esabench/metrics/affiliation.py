"""Aspect 5: affiliation, after Huet et al. (KDD 2022), averaged over events."""

import numpy as np
from numba import njit

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, f_score, triple
from esabench.metrics.samples import ScoredRows
from esabench.metrics.truth import Truth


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


def huet(samples: ScoredRows) -> Metrics:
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


def zone_values(labelled: Intervals, alarms: Intervals, start: int, end: int) -> np.ndarray:
    """Return rows of precision (NaN without alarms), recall and the official code's recall, by zone.

    Each labelled interval J owns the zone E that reaches halfway to its neighbours, and P is the alarms in E.
    Precision is the mean over P of 1 inside J, else 1 - (|J| + min(d, m) + d) / |E|, with d the distance
    to J and m the room on J's tighter side. Recall is the mean over y in J of 1 - (min(d, m_y) + d) / |E|,
    with d the distance to P and m_y to E's nearer end. The integrals are in closed form. Instants are subtracted
    as integers before they become floats, since a point event a year into its zone is beyond float64.
    """
    # Doubling puts every midpoint on an integer.
    label_starts = 2 * (labelled.starts - start)
    label_ends = 2 * (labelled.ends - start)
    doubled_alarms = Intervals(2 * (alarms.starts - start), 2 * (alarms.ends - start))
    midpoints = label_ends[:-1] // 2 + label_starts[1:] // 2
    bounds = np.concatenate([[0], midpoints, [2 * (end - start)]])
    first, stop = doubled_alarms.overlapping(bounds[:-1], bounds[1:])
    return _zone_values(label_starts, label_ends, doubled_alarms.starts, doubled_alarms.ends, bounds, first, stop)


@njit(cache=True, nogil=True)
def _zone_values(
    label_starts: np.ndarray,
    label_ends: np.ndarray,
    alarm_starts: np.ndarray,
    alarm_ends: np.ndarray,
    bounds: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """Return `zone_values`' rows. The alarms first <= i < stop meet each zone.

    Below, J is [j0, j1), E is [e0, e1), and an alarm is [a, b).
    """
    values = np.zeros((3, len(label_starts)))
    for zone in range(len(label_starts)):
        if stop[zone] <= first[zone]:
            values[0, zone] = np.nan
            continue
        j0, j1, e0, e1 = label_starts[zone], label_ends[zone], bounds[zone], bounds[zone + 1]
        starts = np.maximum(alarm_starts[first[zone] : stop[zone]], e0)
        ends = np.minimum(alarm_ends[first[zone] : stop[zone]], e1)
        room = min(j0 - e0, e1 - j1)
        length, precision_loss, recall_loss, official_loss, first_cell = 0, 0.0, 0.0, 0.0, -1
        for i in range(len(starts)):
            a, b = starts[i], ends[i]
            length += b - a
            precision_loss += _precision_loss(j0 - min(b, j0), j0 - min(a, j0), j1 - j0, room)
            precision_loss += _precision_loss(max(a, j1) - j1, max(b, j1) - j1, j1 - j0, room)
            # The part of J that is nearer to this alarm than to any other.
            y0 = max(j0, e0 if i == 0 else a - (a - ends[i - 1]) // 2)
            y1 = min(j1, e1 if i == len(starts) - 1 else b + (starts[i + 1] - b) // 2)
            if y0 <= y1:
                if first_cell < 0:
                    first_cell = i
                recall_loss += _recall_loss(y0, y1, a, b, e0, e1)
                # The official code forgets the cells that miss J, and so pairs the rest with earlier alarms.
                official_loss += _recall_loss(y0, y1, starts[i - first_cell], ends[i - first_cell], e0, e1)
        values[0, zone] = 1 - precision_loss / length / (e1 - e0)
        values[1, zone] = 1 - recall_loss / (j1 - j0) / (e1 - e0)
        values[2, zone] = 1 - official_loss / (j1 - j0) / (e1 - e0)
    return values


@njit(cache=True, nogil=True)
def _ramp(near: int, far: int) -> float:
    """Return the integral of d from `near` to `far`."""
    return (far - near) * (near + 0.5 * (far - near))


@njit(cache=True, nogil=True)
def _precision_loss(near: int, far: int, label_length: int, room: int) -> float:
    """Return the integral of |J| + min(d, room) + d, for d from `near` to `far`."""
    bend = min(max(room, near), far)
    return float(far - near) * label_length + _ramp(near, bend) + float(far - bend) * room + _ramp(near, far)


@njit(cache=True, nogil=True)
def _recall_loss(y0: int, y1: int, a: int, b: int, e0: int, e1: int) -> float:
    """Return the integral over [y0, y1] of min(d, m_y) + d, for the alarm [a, b) in the zone [e0, e1)."""
    loss = 0.0
    for near, far, room in (
        (a - min(y1, a), a - min(y0, a), a - e0),
        (max(y0, b) - b, max(y1, b) - b, e1 - b),
    ):
        bend = min(max(room // 2, near), far)
        loss += _ramp(near, bend) + _ramp(room - far, room - bend) + _ramp(near, far)
    return loss
