"""`rank_by`: the one metric that decides, and its direction."""

from collections.abc import Collection
from dataclasses import dataclass

from esabench.errors import require, require_known
from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import METRICS

_COSTS = ("false_alarms", "false_alarms_per_30_days", "median_delay_seconds", "alarms")


@dataclass(frozen=True)
class Objective:
    name: str
    """The metric's name in metrics.json."""
    higher_is_better: bool = True

    @classmethod
    def named(cls, rank_by: str) -> "Objective":
        """Read a value of `rank_by`. A minus sign, as in `-my_cost`, says that less is better. Built-ins need none."""
        name = rank_by.removeprefix("-")
        require(name, "rank_by is empty; name a metric, as in rank_by=vus_pr.")
        is_cost = name != rank_by or name in _COSTS or (name in METRICS and not METRICS[name].higher_is_better)
        return cls(name, not is_cost)

    @property
    def title(self) -> str:
        return METRICS[self.name].title if self.name in METRICS else self.name

    def require_among(self, names: Collection[str]) -> None:
        """Refuse a name that is neither built in nor among these names of some runs' metrics."""
        require_known("metric in rank_by", self.name, {*names, *METRICS})

    def merit(self, metrics: Metrics) -> float:
        """Return a number that is higher for better metrics. It is lowest if the metric is undefined."""
        value = metrics.get(self.name)
        if value is None:
            return -float("inf")
        return value if self.higher_is_better else -value
