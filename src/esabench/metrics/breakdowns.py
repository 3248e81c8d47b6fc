"""Where a detector does well: by kind of event, and by channel."""

import numpy as np
import pandas as pd

from esabench.data.alarms import Alarms
from esabench.metrics.event_wise import event_wise, match
from esabench.metrics.truth import Truth

KINDS = ("category", "class", "dimensionality", "locality", "length")


def event_kinds(truth: Truth, samples: np.ndarray, leaves_range: np.ndarray, period: int) -> pd.DataFrame:
    """Each event's kinds on the scored channels. The two arrays describe the raw samples in `truth.rows`."""
    rows = truth.rows
    channels = np.bincount(np.unique(np.stack([rows.event, rows.channel]), axis=1)[0], minlength=len(truth))
    lasting = (samples > 1) & (rows.end - rows.start > period)
    kinds = (
        truth.events["Category"].to_numpy(),
        truth.events["Class"].to_numpy() if "Class" in truth.events else "",
        np.where(channels > 1, "multivariate", "univariate"),
        np.where(truth.any_by_event(rows, leaves_range), "global", "local"),
        np.where(truth.any_by_event(rows, lasting), "subsequence", "point"),
    )
    return pd.DataFrame(dict(zip(KINDS, kinds)))


def recall_by_kind(events: pd.DataFrame) -> pd.DataFrame:
    """From a table of events with their KINDS and `detected`."""
    long = events.melt("detected", list(KINDS), "by", "kind")
    groups = long[long["kind"] != ""].groupby(["by", "kind"])["detected"]
    table = groups.agg(events="size", detected="sum", recall="mean").reset_index()
    return table.sort_values("by", key=lambda by: by.map(KINDS.index), kind="stable", ignore_index=True)


def by_channel(truths: dict[str, Truth], alarms: Alarms, beta: float) -> pd.DataFrame:
    """Event-wise scores against each channel's own labels. Alarms that name no channel count on all."""
    rows = []
    for channel, truth in truths.items():
        outcome = match(truth, alarms.on(channel) if alarms.names_channels else alarms.union)
        scores = event_wise(outcome, beta) if len(truth) else {}
        rows.append(
            {"channel": channel, "events": len(truth), "detected_events": int(outcome.detected.sum())}
            | {"false_alarms": len(outcome.false_alarms)}
            | {name: scores.get(name, np.nan) for name in ("event_precision", "event_recall", "event_f")}
        )
    return pd.DataFrame(rows)
