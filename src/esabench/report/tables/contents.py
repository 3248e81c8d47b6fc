"""Which tables a report has for a ranking."""

from collections.abc import Sequence

from esabench.ranking.standings import Standing
from esabench.report.tables import details, other_metrics
from esabench.report.tables.between_rows import grid_table
from esabench.report.tables.comparison import comparison_table
from esabench.report.tables.pairs import pairs_table
from esabench.report.tables.paper_style import paper_table
from esabench.report.tables.phases import phase_table
from esabench.report.tables.rankings import ranking_table, uncertainty_table
from esabench.report.tables.table import Table


def tables_of(standing: Standing, everything: Sequence[Standing]) -> dict[str, Table | None]:
    """Return the tables by the names of their files, with None for one that does not apply."""
    ranked, scored = bool(standing.ranking), standing.has_events
    several = len(standing.ranking) > 1
    return {
        "ranking": ranking_table(standing),
        "between_rows": grid_table(standing),
        "uncertainty": uncertainty_table(standing) if ranked else None,
        "pairs": pairs_table(standing) if several else None,
        "paper_table": paper_table(standing) if ranked else None,
        "beside_the_paper": comparison_table(standing),
        "phases": phase_table(standing, everything) if ranked else None,
        "other_metrics": other_metrics.sample_table(standing) if scored else None,
        "own_metrics": other_metrics.own_metrics_table(standing),
        "oracle": other_metrics.oracle_table(standing) if scored else None,
        "ranks_by_metric": other_metrics.ranks_table(standing) if several else None,
        "metric_agreement": other_metrics.agreement_table(standing) if several else None,
        "recall_by_kind": details.breakdown_table(standing) if scored else None,
        "channels": details.channel_table(standing) if scored else None,
        "operation": details.operations_table(standing) if standing.finished else None,
        "time_and_memory": details.cost_table(standing) if standing.finished else None,
    }
