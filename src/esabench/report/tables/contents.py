"""Which tables a report has for a standing."""

from collections.abc import Sequence

from esabench.ranking.standings import Standing
from esabench.report.tables import details, other_metrics
from esabench.report.tables.between_rows import grid_sheet
from esabench.report.tables.comparison import comparison_sheet
from esabench.report.tables.own_metrics import own_metrics_sheet
from esabench.report.tables.pairs import pairs_sheet
from esabench.report.tables.paper_style import paper_sheet
from esabench.report.tables.phases import phase_sheet
from esabench.report.tables.rankings import ranking_sheet, uncertainty_sheet
from esabench.report.tables.sheet import Sheet


def sheets_of(standing: Standing, everything: Sequence[Standing]) -> dict[str, Sheet | None]:
    """Return the tables by the names of their files, with None for one that does not apply."""
    ranked, scored = bool(standing.ranking), standing.has_events
    several = len(standing.ranking) > 1
    return {
        "ranking": ranking_sheet(standing),
        "between_rows": grid_sheet(standing),
        "uncertainty": uncertainty_sheet(standing) if ranked else None,
        "pairs": pairs_sheet(standing) if several else None,
        "paper_table": paper_sheet(standing) if ranked else None,
        "beside_the_paper": comparison_sheet(standing),
        "phases": phase_sheet(standing, everything) if ranked else None,
        "other_metrics": other_metrics.sample_sheet(standing) if scored else None,
        "own_metrics": own_metrics_sheet(standing),
        "oracle": other_metrics.oracle_sheet(standing) if scored else None,
        "ranks_by_metric": other_metrics.ranks_sheet(standing) if several else None,
        "metric_agreement": other_metrics.agreement_sheet(standing) if several else None,
        "recall_by_kind": details.breakdown_sheet(standing) if scored else None,
        "channels": details.channel_sheet(standing) if scored else None,
        "operation": details.operations_sheet(standing) if standing.finished else None,
        "time_and_memory": details.cost_sheet(standing) if standing.finished else None,
    }
