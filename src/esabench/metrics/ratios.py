"""The arithmetic that all metrics share."""

from typing import Any

import numpy as np

Metrics = dict[str, Any]


def ratio(numerator: Any, denominator: Any) -> Any:
    """Elementwise division that gives 0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def f_score(precision: Any, recall: Any, beta: float = 1.0) -> Any:
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


def triple(family: str, precision: Any, recall: Any, beta: float | None = None) -> Metrics:
    """A family's precision, recall and F: `_f1` without a beta, `_f` with one."""
    return {
        f"{family}_precision": float(precision),
        f"{family}_recall": float(recall),
        f"{family}_{'f1' if beta is None else 'f'}": float(f_score(precision, recall, beta or 1.0)),
    }
