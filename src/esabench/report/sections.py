"""What a report holds: a section for each ranking and each leaderboard."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from esabench.files import digest
from esabench.ranking.leaderboard import Leaderboard, leaderboards
from esabench.ranking.pairs import representatives
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import pair_tests
from esabench.report.figures import series
from esabench.report.figures.critical_difference import rank_diagram
from esabench.report.figures.series import Figures
from esabench.report.names import plain, setting_name
from esabench.report.tables.contents import tables_of
from esabench.report.tables.leaderboard import leaderboard_tables
from esabench.report.tables.table import Table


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
    def overview(self) -> Figures:
        phases = None
        if "phases" in self.tables:
            table = self.tables["phases"]
            rows = [{"label": label.text, "f": [cell.number for cell in cells]} for label, *cells in table.rows]
            phases = {"names": [column.name for column in table.columns[1:]], "rows": rows}
        return series.overview(self.standing) | {"phases": phases}

    @cached_property
    def close_ups(self) -> list[Figures]:
        return series.close_ups(self.standing)


@dataclass(frozen=True, eq=False)
class BoardSection(Section):
    board: Leaderboard
    diagram: Figures | None
    """The numbers of the critical-difference diagram."""


def shown_standings(standings: Sequence[Standing], with_series: bool) -> list[Standing]:
    """A collection appears as its leaderboard. Its series have rankings of their own only `with_series`."""
    return [standing for standing in standings if with_series or not standing.record.part_of]


def shown_leaderboards(standings: Sequence[Standing]) -> list[Leaderboard]:
    """Return those of collections, and those that pool several of ESA-AD's missions."""
    return [board for board in leaderboards(standings) if board.is_collection or len(board.series) > 1]


def sections_of(standings: Sequence[Standing], with_series: bool) -> tuple[list[RankingSection], list[BoardSection]]:
    shown, boards = shown_standings(standings, with_series), shown_leaderboards(standings)
    wanted = {standing.title: setting_name(standing) for standing in shown}
    wanted |= {board.title: plain("leaderboard", board.name) for board in boards}
    names = _distinct(wanted)

    rankings = []
    for standing in shown:
        tables = _without_absent(tables_of(standing, shown))
        rankings.append(RankingSection(names[standing.title], standing.title, tables, standing))
    pooled = []
    for board in boards:
        tests = pair_tests(board, representatives(board.rivals))
        tables = _without_absent(leaderboard_tables(board, tests))
        pooled.append(BoardSection(names[board.title], board.title, tables, board, rank_diagram(board, tests)))
    return rankings, pooled


def _distinct(by_title: dict[str, str]) -> dict[str, str]:
    """Return the names, with a digest added to those that a file system might take for one."""
    counts = Counter(name.lower() for name in by_title.values())
    return {
        title: name if counts[name.lower()] == 1 else f"{name}-{digest(title)[:6]}" for title, name in by_title.items()
    }


def _without_absent(tables: dict[str, Table | None]) -> dict[str, Table]:
    return {name: table for name, table in tables.items() if table}
