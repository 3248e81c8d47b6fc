"""Aspects 1 and 3: the corrected event-wise F, and alarming precision."""

from dataclasses import dataclass

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, Values, ratio, triple
from esabench.metrics.truth import Truth


@dataclass(frozen=True, eq=False)
class Outcome:
    """How the union of a detector's alarms fares against the labels."""

    detected: np.ndarray
    """For each selected event."""
    redundant: np.ndarray
    """For each selected event: alarms beyond the first on each of its fragments."""
    false_alarms: Intervals
    """The alarms that meet no label row, selected or not."""
    nominal_time: int
    alarmed_nominal_time: int


def match(truth: Truth, alarms: Intervals) -> Outcome:
    """Return which events the alarms meet, which alarms are false, and how much nominal time they cover."""
    fragments = truth.rows.merged()
    first, stop = alarms.overlapping(fragments.start, fragments.end + 1)
    redundant = np.bincount(fragments.event, np.maximum(stop - first - 1, 0), len(truth)).astype(np.int64)
    labelled = truth.labelled
    is_true = Intervals.of(*alarms.overlapping(labelled.starts, labelled.ends + 1)).to_flags(len(alarms))
    lasting = alarms.clip(truth.start, truth.end)
    return Outcome(
        detected=truth.any_by_event(fragments, stop > first),
        redundant=redundant,
        false_alarms=alarms[~is_true],
        nominal_time=truth.end - truth.start - labelled.total(),
        alarmed_nominal_time=lasting.total() - lasting.intersection(labelled).total(),
    )


def corrected_precision(
    detected: Values, false_alarms: Values, alarmed_nominal_time: Values, nominal_time: Values
) -> Values:
    """Return TP / (TP + FP) x (1 - alarmed nominal time / nominal time), for TP events found and FP false alarms."""
    return ratio(detected, detected + false_alarms) * (1 - ratio(alarmed_nominal_time, nominal_time))


def event_wise(outcome: Outcome, beta: float) -> Metrics:
    """Return the corrected precision, recall, their F, and alarming precision.

    Recall = TP / events, with TP the events met by an alarm. Alarming precision = TP / (TP + redundant alarms).
    """
    detected = outcome.detected.sum()
    precision = corrected_precision(
        detected, len(outcome.false_alarms), outcome.alarmed_nominal_time, outcome.nominal_time
    )
    return triple("event", precision, outcome.detected.mean(), beta) | {
        "alarming_precision": float(ratio(detected, detected + outcome.redundant.sum()))
    }
