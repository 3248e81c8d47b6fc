"""Aspects 1 and 3: the corrected event-wise F, and alarming precision."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, ratio, triple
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
    fragments = truth.rows.merged()
    first, stop = alarms.overlapping(fragments.start, fragments.end + 1)
    redundant = np.bincount(fragments.event, np.maximum(stop - first - 1, 0), len(truth)).astype(np.int64)
    labelled = truth.labelled
    is_true = Intervals.of(*alarms.overlapping(labelled.starts, labelled.ends + 1)).to_flags(len(alarms))
    lasting = alarms.clip(truth.start, truth.end)
    return Outcome(
        truth.any_by_event(fragments, stop > first),
        redundant,
        alarms[~is_true],
        truth.end - truth.start - labelled.total(),
        lasting.total() - lasting.intersection(labelled).total(),
    )


def corrected_precision(detected: Any, false_alarms: Any, alarmed_nominal_time: Any, nominal_time: Any) -> Any:
    """TP / (TP + FP), times the share of nominal time that is free of alarms."""
    return ratio(detected, detected + false_alarms) * (1 - ratio(alarmed_nominal_time, nominal_time))


def event_wise(outcome: Outcome, beta: float) -> Metrics:
    """Recall is the share of events met by an alarm. Alarming precision is TP / (TP + redundant alarms)."""
    detected = outcome.detected.sum()
    precision = corrected_precision(
        detected, len(outcome.false_alarms), outcome.alarmed_nominal_time, outcome.nominal_time
    )
    return triple("event", precision, outcome.detected.mean(), beta) | {
        "alarming_precision": float(ratio(detected, detected + outcome.redundant.sum()))
    }
