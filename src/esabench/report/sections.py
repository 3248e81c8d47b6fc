"""What a report holds: a section for each ranking and each leaderboard, and the tables of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from esabench.files import digest
from esabench.ranking.leaderboard import Leaderboard, leaderboards
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import representatives
from esabench.report.clock import Clock
from esabench.report.figures import series
from esabench.report.figures.close_ups import close_ups
from esabench.report.figures.outcomes import EntryOutcome
from esabench.report.figures.series import Figures
from esabench.report.names import plain, setting_name
from esabench.report.tables import details, other_metrics
from esabench.report.tables.comparison import comparison_table, paper_table
from esabench.report.tables.details import phase_table
from esabench.report.tables.leaderboard import leaderboard_tables
from esabench.report.tables.rankings import grid_table, ranking_table
from esabench.report.tables.side_by_side import collections_table
from esabench.report.tables.table import Table
from esabench.report.tables.uncertainty import pairs_table, uncertainty_table


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    """Names its folders, and stands for it in the page's address."""
    title: str
    tables: dict[str, Table]
    """By the names of their files."""


@dataclass(frozen=True, eq=False)
class RankingSection(Section):
    standing: Standing

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.standing.runs[0])

    @cached_property
    def overview(self) -> Figures:
        phases = None
        if "phases" in self.tables:
            table = self.tables["phases"]
            rows = [{"label": label.text, "f": [cell.number for cell in cells]} for label, *cells in table.rows]
            phases = {"names": [column.name for column in table.columns[1:]], "rows": rows}
        return series.overview(self.standing) | {"phases": phases}

    @cached_property
    def close_ups(self) -> list[Figures]:
        return close_ups([EntryOutcome.of(entry) for entry in representatives(self.standing.finished)], self.clock)


@dataclass(frozen=True, eq=False)
class BoardSection(Section):
    board: Leaderboard
    diagram: Figures | None
    """The numbers of the critical-difference diagram."""


def shown_standings(standings: Sequence[Standing], with_series: bool) -> list[Standing]:
    """Return the rankings to show. Those of a collection's series are left out, unless `with_series`."""
    return [standing for standing in standings if with_series or not standing.record.part_of]


def shown_leaderboards(standings: Sequence[Standing]) -> list[Leaderboard]:
    """Return the leaderboards of collections, and any that pools several of ESA-AD's missions."""
    return [board for board in leaderboards(standings) if board.is_collection or len(board.series) > 1]


def sections_of(standings: Sequence[Standing], with_series: bool) -> tuple[list[RankingSection], list[BoardSection]]:
    shown, boards = shown_standings(standings, with_series), shown_leaderboards(standings)
    wanted = {standing.title: setting_name(standing) for standing in shown}
    wanted |= {board.title: plain("leaderboard", board.name) for board in boards}
    names = _distinct(wanted)

    rankings = []
    for standing in shown:
        tables = {name: table for name, table in _ranking_tables(standing, shown).items() if table}
        rankings.append(RankingSection(names[standing.title], standing.title, tables, standing))
    pooled = []
    for board in boards:
        tables = {name: table for name, table in leaderboard_tables(board).items() if table}
        diagram = series.rank_diagram(board)
        pooled.append(BoardSection(names[board.title], board.title, tables, board, diagram))
    return rankings, pooled


def collections_sections(boards: Sequence[BoardSection]) -> list[Section]:
    """Return the section that sets the leaderboards side by side, if there are several."""
    table = collections_table([section.board for section in boards])
    return [Section("collections", table.title, {"collections": table})] if table else []


def _distinct(by_title: dict[str, str]) -> dict[str, str]:
    """Return the names, with a digest added to those that differ only in case, or not at all."""
    counts = Counter(name.lower() for name in by_title.values())
    return {
        title: name if counts[name.lower()] == 1 else f"{name}-{digest(title)[:6]}" for title, name in by_title.items()
    }


def _ranking_tables(standing: Standing, everything: Sequence[Standing]) -> dict[str, Table | None]:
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
