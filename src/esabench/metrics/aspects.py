"""ESA-ADB's five aspects together."""

from dataclasses import dataclass

import numpy as np

from esabench.data.alarms import Alarms
from esabench.data.formats.times import DAY
from esabench.errors import require
from esabench.metrics.affiliation import affiliation
from esabench.metrics.channel_aware import channel_aware
from esabench.metrics.event_wise import Outcome, event_wise, match
from esabench.metrics.ratios import Metrics, ratio
from esabench.metrics.timing import delays, timing
from esabench.metrics.truth import Truth

NAMES = (
    *(f"{family}_{part}" for family in ("event", "subsystem", "channel") for part in ("precision", "recall", "f")),
    "alarming_precision",
    "adtqc",
    "adtqc_after_ratio",
    *(f"affiliation_{part}" for part in ("precision", "recall", "f", "recall_official", "f_official")),
)


@dataclass(frozen=True, eq=False)
class AspectResult:
    """The five aspects of some alarms, and the matches behind them."""

    metrics: Metrics
    alarms: Alarms
    """On the scored channels, cut to the span."""
    outcome: Outcome
    delays: np.ndarray
    """For each event, in nanoseconds; NaN if it was missed."""


def evaluate(truth: Truth, alarms: Alarms, beta: float = 0.5) -> AspectResult:
    """Return the five aspects and the counts behind them. A metric that is undefined here is None."""
    require(beta > 0, f"beta must be above 0, not {beta}.")
    alarms = alarms.only(truth.channels).within(truth.start, truth.end)
    outcome = match(truth, alarms.union)
    delay = delays(truth, alarms.union)
    metrics: Metrics = dict.fromkeys(NAMES)
    if len(truth):
        metrics |= event_wise(outcome, beta)
        metrics |= timing(truth, delay)
        metrics |= affiliation(truth, alarms.union, beta)
        if alarms.names_channels:
            metrics |= channel_aware(truth, alarms, beta)
    metrics |= {
        "events": len(truth),
        "detected_events": int(outcome.detected.sum()),
        "false_alarms": len(outcome.false_alarms),
        "alarms": len(alarms.union),
        "false_alarms_per_30_days": float(ratio(len(outcome.false_alarms) * 30, (truth.end - truth.start) / DAY)),
        "median_delay_seconds": float(np.nanmedian(delay)) / 1e9 if outcome.detected.any() else None,
        "beta": beta,
        "label_rows_left_out": truth.rows_left_out,
    }
    return AspectResult(metrics, alarms, outcome, delay)
