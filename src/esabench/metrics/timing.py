"""Aspect 4: the anomaly detection timing quality curve (ADTQC)."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics
from esabench.metrics.truth import Truth


def delays(truth: Truth, alarms: Intervals) -> np.ndarray:
    """Return, for each event, its first alarm's start minus its own, in nanoseconds; NaN if it is missed."""
    first, stop = alarms.overlapping(truth.rows.start, truth.rows.end + 1)
    met = stop > first
    earliest = truth.earliest_by_event(truth.rows[met], alarms.starts[first[met]])
    return np.where(truth.any_by_event(truth.rows, met), earliest - truth.event_starts, np.nan)


def timing(truth: Truth, delay: np.ndarray) -> Metrics:
    """Return ADTQC, the mean quality over the detected events, and the share of them with a delay of 0 or more.

    With x the delay, b the event's length and a = min(b, time since the event before it began), the quality is
    ((x + a) / a)^e if -a < x < 0;  1 / (1 + (x / (b - x))^e) if 0 < x < b;  1 if x = 0;  else 0.
    """
    met = ~np.isnan(delay)
    if not met.any():
        return {}
    starts, lengths = truth.event_starts, truth.event_ends - truth.event_starts
    ordered = np.sort(starts)
    before = np.searchsorted(ordered, starts) - 1
    leads = np.where(before < 0, lengths, np.minimum(lengths, starts - ordered[before]))
    x, a, b = delay[met], leads[met], lengths[met]
    early = (-a < x) & (x < 0)
    late = (x > 0) & (x < b)
    quality = (x == 0).astype(float)
    quality[early] = ((x[early] + a[early]) / a[early]) ** np.e
    quality[late] = 1 / (1 + (x[late] / (b[late] - x[late])) ** np.e)
    return {"adtqc": float(quality.mean()), "adtqc_after_ratio": float((x >= 0).mean())}
