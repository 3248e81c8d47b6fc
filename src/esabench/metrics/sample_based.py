"""The field's usual metrics together. They count samples of the grid, where the five aspects measure time."""

from dataclasses import dataclass

import numpy as np

from esabench.errors import require
from esabench.intervals import Intervals
from esabench.metrics.affiliation import huet
from esabench.metrics.curves import Ranked, curves, oracle_tapr
from esabench.metrics.point_adjust import point_adjust
from esabench.metrics.ratios import Metrics
from esabench.metrics.tapr import etapr, tapr
from esabench.metrics.vus import vus

_FAMILIES = ("point", "pa", "pa_k20", "tapr", "etapr", "huet")
FROM_ALARMS = (
    *(f"{family}_{part}" for family in _FAMILIES for part in ("precision", "recall", "f1")),
    "pa_k_auc",
    "pa_f1_random",
)
FROM_SCORES = ("auc_roc", "auc_pr", "vus_roc", "vus_pr", "oracle_point_f1", "oracle_pa_f1")


@dataclass(frozen=True)
class SampleSettings:
    theta: float = 0.5
    delta: int = 0
    alpha: float = 0.5
    theta_p: float = 0.5
    theta_r: float = 0.1
    vus_window: int = 100
    oracle_tapr: bool = False

    def __post_init__(self) -> None:
        for name in ("theta", "alpha", "theta_p", "theta_r"):
            require(0 <= getattr(self, name) <= 1, f"{name} must lie from 0 to 1, not {getattr(self, name)}.")
        for name, most in (("delta", 10**9), ("vus_window", 10**5)):
            value = getattr(self, name)
            require(
                isinstance(value, int | np.integer) and 0 <= value <= most,
                f"{name} must be a whole number from 0 to {most:,}.",
            )

    def as_metrics(self) -> Metrics:
        return {
            "tapr_theta": self.theta,
            "tapr_delta": self.delta,
            "tapr_alpha": self.alpha,
            "etapr_theta_p": self.theta_p,
            "etapr_theta_r": self.theta_r,
            "vus_window": self.vus_window,
        }


def evaluate_samples(
    length: int, truth: Intervals, alarms: Intervals | None, scores: np.ndarray | None, settings: SampleSettings
) -> Metrics:
    """Return the sample-based metrics and their settings.

    A metric is None if the alarms or scores that it needs are not given. Without a true range, all are None.
    """
    metrics: Metrics = dict.fromkeys(FROM_ALARMS + FROM_SCORES)
    if settings.oracle_tapr:
        metrics["oracle_tapr_f1"] = None
    if len(truth) and alarms is not None:
        metrics |= point_adjust(truth, alarms, length)
        metrics |= tapr(truth, alarms, settings.theta, settings.delta, settings.alpha)
        metrics |= etapr(truth, alarms, settings.theta_p, settings.theta_r)
        metrics |= huet(truth, alarms, length)
    if len(truth) and scores is not None:
        ranked = Ranked(truth, scores)
        metrics |= curves(ranked)
        metrics |= vus(ranked, settings.vus_window)
        if settings.oracle_tapr:
            metrics |= oracle_tapr(ranked, settings.theta, settings.delta, settings.alpha)
    return metrics | settings.as_metrics()
