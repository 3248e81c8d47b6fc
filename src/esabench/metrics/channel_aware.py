"""Aspect 2: whether the alarms name an event's channels and subsystems."""

from dataclasses import replace

import numpy as np
import pandas as pd

from esabench.data.alarms import Alarms
from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics, f_score, ratio
from esabench.metrics.truth import Truth

_POINT_LENGTH = 10**6  # A point row counts as 1 ms here, as in the paper's code.


def channel_aware(truth: Truth, alarms: Alarms, beta: float) -> Metrics:
    """Return precision, recall and F over each event's channels (and subsystems), averaged over the events.

    A channel is affected if the event has a row on it, and hit if its alarms meet the event. A hit on
    another channel is false unless a different selected event on that channel explains it.
    """
    rows = truth.rows
    rows = replace(rows, end=np.where(rows.end == rows.start, rows.end + _POINT_LENGTH, rows.end) + 1)
    fragments = rows.merged()
    affected, hit, excused = np.zeros((3, len(truth), len(truth.channels)), bool)
    affected[rows.event, rows.channel] = True
    for position, channel in enumerate(truth.channels):
        own = alarms.on(channel)
        here = rows.channel == position
        hit[:, position] = truth.any_by_event(fragments, own.meets(fragments.start, fragments.end))
        explained = own.intersection(Intervals.of(rows.start[here], rows.end[here]))
        excused[:, position] = truth.any_by_event(fragments, explained.meets(fragments.start, fragments.end))

    metrics = _averaged("channel", affected, hit, hit & ~excused, beta)
    if pd.notna(truth.subsystems).all():
        numbers, names = pd.factorize(truth.subsystems)
        member = numbers[:, None] == np.arange(len(names))
        metrics |= _averaged("subsystem", affected @ member, hit @ member, (hit & ~excused) @ member, beta)
    return metrics


def _averaged(level: str, affected: np.ndarray, hit: np.ndarray, unexcused: np.ndarray, beta: float) -> Metrics:
    """Return the means over events of precision = TP / (TP + FP), recall = TP / affected, and F.

    Each mask has a row for each event, and a column for each channel or subsystem.
    """
    true_hits = (affected & hit).sum(1)
    false_hits = (unexcused & ~affected).sum(1)
    precision = ratio(true_hits, true_hits + false_hits)
    recall = ratio(true_hits, affected.sum(1))
    return {
        f"{level}_precision": float(precision.mean()),
        f"{level}_recall": float(recall.mean()),
        f"{level}_f": float(f_score(precision, recall, beta).mean()),
    }
