"""Writing a report: the page, and its tables as files."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from esabench.data.formats.spreadsheet import to_csv
from esabench.files import write_text
from esabench.ranking.leaderboard import Leaderboard, leaderboards
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import pair_tests
from esabench.report.figures.critical_difference import diagram
from esabench.report.page import BoardSection, render
from esabench.report.tables.contents import sheets_of
from esabench.report.tables.formats import FORMATS
from esabench.report.tables.frame import results_frame
from esabench.report.tables.leaderboard import leaderboard_frame, leaderboard_sheets
from esabench.report.tables.sheet import Sheet

PAGE = "report.html"
# What an earlier report may have left. Any other file in the folder is the user's.
_FILE_NAMES = {
    *("ranking", "uncertainty", "paper_table", "beside_the_paper", "phases", "other_metrics", "own_metrics", "oracle"),
    *("ranks_by_metric", "metric_agreement", "recall_by_kind", "channels", "operation", "time_and_memory"),
    *("leaderboard", "leaderboard_aspects", "leaderboard_groups", "leaderboard_pairs", "leaderboard_series"),
    *("critical_difference", "between_rows"),
}


def write_report(standings: Sequence[Standing], page: Path, with_series: bool = False) -> None:
    """Write the page, and its tables in a folder beside it, where they replace those of an earlier report.

    A collection appears as its leaderboard. Its series get sections of their own only `with_series`.
    """
    boards = [_section(board) for board in shown_leaderboards(standings)]
    shown = [standing for standing in standings if with_series or not standing.record.get("part_of")]
    sheets = [sheets_of(standing, shown) for standing in shown]
    write_text(page, render(shown, sheets, boards))

    by_name: dict[str, list[tuple[str, Sheet]]] = defaultdict(list)
    titled = [(standing.title, own) for standing, own in zip(shown, sheets)]
    for title, own in titled + [(section.board.title, section.sheets) for section in boards]:
        for name, sheet in own.items():
            if sheet:
                by_name[name].append((title, sheet))
    files = {"runs.csv": to_csv(results_frame(standings))}
    for name, own_sheets in by_name.items():
        files |= {f"{name}.{suffix}": convert(own_sheets) for suffix, convert in FORMATS.items()}
    if boards:  # With one number to a cell, and unrounded.
        files["leaderboard.csv"] = to_csv(leaderboard_frame([section.board for section in boards]))
    for position, section in enumerate(boards):
        if section.diagram:
            files[f"critical_difference{position or ''}.svg"] = section.diagram

    folder = page.with_name(f"{page.stem}_tables")
    for name, text in files.items():
        write_text(folder / name, text)
    for file in folder.iterdir():
        if file.name not in files and file.stem.rstrip("0123456789") in _FILE_NAMES:
            file.unlink()


def shown_leaderboards(standings: Sequence[Standing]) -> list[Leaderboard]:
    """Return those of collections, and those that pool more than one ranking."""
    return [board for board in leaderboards(standings) if board.is_collection or len(board.series) > 1]


def _section(board: Leaderboard) -> BoardSection:
    tests = pair_tests(board)
    return BoardSection(board, leaderboard_sheets(board, tests), diagram(board, tests))
