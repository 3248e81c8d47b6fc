"""Cells that hold an entry's mean over its seeds."""

from esabench.ranking.standings import Entry
from esabench.report.tables.sheet import Valued, count, number


def mean_score(entry: Entry, metric: str, decimals: int = 3) -> Valued:
    return number(entry.metrics.get(metric), decimals).over(entry.values(metric))


def mean_count(entry: Entry, metric: str) -> Valued:
    return count(entry.metrics.get(metric)).over(entry.values(metric))
