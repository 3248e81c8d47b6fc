"""Computing the metrics that count rows of the grid."""

import numpy as np

from esabench.intervals import Intervals
from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import SAMPLE_METRICS
from esabench.metrics.samples import SampleSettings, ScoredRows


def evaluate_samples(
    length: int, truth: Intervals, alarms: Intervals | None, scores: np.ndarray | None, settings: SampleSettings
) -> Metrics:
    """Return the values of SAMPLE_METRICS, and their settings.

    A metric is None if the alarms or scores that it needs are not given. Without a true range, all are None.
    """
    wanted = dict(SAMPLE_METRICS)
    if not settings.oracle_tapr:  # It computes TaPR 1,000 times.
        del wanted["oracle_tapr_f1"]
    values: Metrics = {name: None for score, metric in wanted.items() for name in (*metric.parts, score)}
    if len(truth):
        is_given = {"flags": alarms is not None, "scores": scores is not None}
        samples = ScoredRows(
            length, truth, alarms or Intervals.of(), np.empty(0) if scores is None else scores, settings
        )
        for function in dict.fromkeys(metric.function for metric in wanted.values() if is_given[metric.needs]):
            values |= function(samples)
    return values | settings.as_metrics()
