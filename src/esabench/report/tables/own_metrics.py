"""The table of the user's own metrics."""

from esabench.ranking.standings import Standing
from esabench.report.tables.means import mean_score
from esabench.report.tables.sheet import Sheet


def own_metrics_sheet(standing: Standing) -> Sheet | None:
    """Return the table in the ranking's order, or None if no run has such a metric.

    Nothing is marked as best, since a metric does not say whether higher is better.
    """
    names = list(dict.fromkeys(name for run in standing.runs for name in run.record.own_metrics))
    if not names:
        return None
    rows = [[entry.label, *(mean_score(entry, name) for name in names)] for entry in standing.finished]
    return Sheet("Your own metrics", ["detector", *names], rows, apart=len(standing.ranking))
