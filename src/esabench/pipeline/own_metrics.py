"""Calling the user's own metrics, and checking what they return."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real

import numpy as np

from esabench.config.components import blamed_on, class_name
from esabench.errors import EsabenchError, require
from esabench.protocols import Evidence, Metric

# The columns of esabench.results() that are not metrics.
_RESERVED = {"mission", "phase", "channels", "split", "origin", "selection", "detector", "label", "seed", "chance"}
_RESERVED |= {"status", "rank", "decided_by", "warnings", "error", "folder", "superseded"}


def evaluate_own(metrics: Mapping[str, Metric], evidence: Evidence) -> dict[str, float | None]:
    """Return each metric's value under its name. If a metric returns a dict, each value is named METRIC_KEY."""
    for array in (evidence.truth, evidence.counted, evidence.flags, evidence.scores):
        if array is not None:
            array.flags.writeable = False
    found: dict[str, float | None] = {}
    for name, metric in metrics.items():
        with blamed_on(class_name(metric)):
            result = metric.evaluate(replace(evidence, events=evidence.events.copy(), metrics=dict(evidence.metrics)))
        values: dict[str, object] = {name: result}
        if isinstance(result, Mapping):
            values = {f"{name}_{part}": value for part, value in result.items()}
        for column, value in values.items():
            is_free = column not in found and column not in evidence.metrics and column not in _RESERVED
            require(is_free, f"The metric '{name}' gives '{column}', which the results have already; rename it.")
            found[column] = _number(name, value)
    return found


def _number(name: str, value: object) -> float | None:
    """Return a metric's value as a float, or None if it is missing or not finite."""
    if value is None:
        return None
    if not isinstance(value, Real | np.bool_):
        raise EsabenchError(
            f"The metric '{name}' returned a {type(value).__name__}; return a number, or a dict of such."
        )
    return float(value) if math.isfinite(value) else None
