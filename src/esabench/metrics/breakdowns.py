"""Where a detector does well: by kind of event, and by channel."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from esabench.data.alarms import Alarms
from esabench.metrics.event_wise import event_wise, match
from esabench.metrics.truth import Truth

KINDS = ("category", "class", "dimensionality", "locality", "length")
_SCORES = ("event_precision", "event_recall", "event_f")


def event_kinds(truth: Truth, samples: np.ndarray, leaves_range: np.ndarray, period: int) -> dict[str, ArrayLike]:
    """Return a column for each of KINDS, with a row for each event, judged on the scored channels.

    For each of `truth.rows`, `samples` counts its raw samples and `leaves_range` says whether any is out of range.
    """
    rows = truth.rows
    event_channel_pairs = np.unique(np.stack([rows.event, rows.channel]), axis=1)
    channels = np.bincount(event_channel_pairs[0], minlength=len(truth))
    lasting = (samples > 1) & (rows.end - rows.start > period)
    kinds = (
        truth.events["Category"].to_numpy(),
        truth.events["Class"].to_numpy() if "Class" in truth.events else "",
        np.where(channels > 1, "multivariate", "univariate"),
        np.where(truth.any_by_event(rows, leaves_range), "global", "local"),
        np.where(truth.any_by_event(rows, lasting), "subsequence", "point"),
    )
    return dict(zip(KINDS, kinds))


def recall_by_kind(events: pd.DataFrame) -> pd.DataFrame:
    """Return recall = detected / events for each kind, from a table of events with their KINDS and `detected`."""
    rows, is_detected = [], events["detected"].to_numpy(bool)
    for by in KINDS:
        kinds = events[by].to_numpy(object)
        for kind in sorted(set(kinds) - {""}):
            own = is_detected[kinds == kind]
            rows.append((by, kind, len(own), int(own.sum()), float(own.mean())))
    return pd.DataFrame(rows, columns=["by", "kind", "events", "detected", "recall"])


def by_channel(truths: dict[str, Truth], alarms: Alarms, beta: float) -> pd.DataFrame:
    """Return event-wise scores against each channel's own labels. Alarms that name no channel count on all."""
    rows = []
    for channel, truth in truths.items():
        outcome = match(truth, alarms.on(channel) if alarms.names_channels else alarms.union)
        scores = event_wise(outcome, beta) if len(truth) else {}
        values = [scores.get(name, np.nan) for name in _SCORES]
        rows.append((channel, len(truth), int(outcome.detected.sum()), len(outcome.false_alarms), *values))
    return pd.DataFrame(rows, columns=["channel", "events", "detected_events", "false_alarms", *_SCORES])
