"""`rank_by`: the one metric that decides, and its direction."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from esabench.errors import require, require_known
from esabench.metrics.aspects import NAMES
from esabench.metrics.ranking import Rank, rank
from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import METRICS

_ALARM_COUNTS = ("false_alarms", "false_alarms_per_30_days", "alarms")
_COSTS = (*_ALARM_COUNTS, "median_delay_seconds")
_SCORES = (*METRICS, "tolerant_event_f", *(part for metric in METRICS.values() for part in metric.parts))


def limits(metric: str) -> tuple[float, float]:
    """Return the least and the most that a metric can be. Those of the user's own are not known."""
    if metric in _SCORES:
        return 0.0, 1.0
    return 0.0 if metric in (*_ALARM_COUNTS, "detected_events") else -math.inf, math.inf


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

    def require_computed(self, own_metrics: Collection[str]) -> None:
        """Refuse a name that a job with these metrics of the user's will not compute. Only a run shows their parts."""
        if not self.name.startswith(tuple(own_metrics)):
            self.require_among([*NAMES, *_COSTS, *_SCORES, "detected_events", *own_metrics])

    def merit(self, metrics: Metrics) -> float:
        """Return a number that is higher for better metrics. It is lowest if the metric is undefined."""
        value = metrics.get(self.name)
        if value is None:
            return -math.inf
        return value if self.higher_is_better else -value

    def is_no_better(self, own: Metrics, others: Iterable[Metrics], decimals: int) -> bool:
        """Return whether one of the others does as well. A perfect score is exempt, since none could be better."""
        merit, best = round(self.merit(own), decimals), float(self.higher_is_better)
        is_exempt = own.get(self.name) is None or (self.name in METRICS and merit >= best)
        return not is_exempt and any(merit <= round(self.merit(other), decimals) for other in others)


def places(results: Mapping[str, Metrics], rank_by: Objective | None, decimals: int) -> list[Rank]:
    """Return the places, best first: by one metric or, if `rank_by` is None, by the five aspects."""
    if rank_by is None:
        return rank(results, decimals)
    best_first = sorted(results, key=lambda name: -rank_by.merit(results[name]))
    return rank({name: {rank_by.name: rank_by.merit(results[name])} for name in best_first}, decimals, [rank_by.name])
