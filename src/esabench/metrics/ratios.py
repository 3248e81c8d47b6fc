"""The arithmetic that all metrics share."""

from typing import Any, TypeVar, overload

import numpy as np

Metrics = dict[str, Any]
"""Values by name, as in metrics.json. None stands for undefined."""

Values = TypeVar("Values", float, np.ndarray)
"""One number, or an array that is treated element by element."""


@overload
def ratio(numerator: float, denominator: float) -> float: ...
@overload
def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray: ...
def ratio(numerator: float | np.ndarray, denominator: float | np.ndarray) -> float | np.ndarray:
    """Return numerator / denominator, element by element, and 0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def f_score(precision: Values, recall: Values, beta: float = 1.0) -> Values:
    """Return F = (1 + beta^2) P R / (beta^2 P + R), or 0 where precision P and recall R are both 0."""
    return ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall)


def triple(family: str, precision: float, recall: float, beta: float | None = None) -> Metrics:
    """Return a family's precision, recall and F. The F is named `_f1` without a beta, and `_f` with one."""
    f_name = "f1" if beta is None else "f"
    return {
        f"{family}_precision": float(precision),
        f"{family}_recall": float(recall),
        f"{family}_{f_name}": float(f_score(precision, recall, beta or 1.0)),
    }
