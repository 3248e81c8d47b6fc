"""A file for each series of a leaderboard, with the numbers of its figures. The page loads one when it is asked for.

The files are scripts, since a page that is opened from a disk may not fetch data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from esabench.console import progress
from esabench.files import checksum, digest
from esabench.ranking.leaderboard import Contestant
from esabench.ranking.standings import Entry
from esabench.ranking.statistics import representatives
from esabench.report.clock import Clock
from esabench.report.figures.close_ups import close_ups
from esabench.report.figures.outcomes import TABLES, EntryOutcome
from esabench.report.figures.packing import packed
from esabench.report.figures.series import Figures, timeline
from esabench.report.folder import ReportFolder, written_before
from esabench.report.names import plain
from esabench.report.sections import BoardSection, RankingSection
from esabench.report.tables.by_series import BySeries
from esabench.store.runs import StoredRun

_PACKAGE = Path(__file__).parents[2]
_CODE = ("report/figures/*.py", "report/clock.py", "store/migrate.py")


def series_list(section: BoardSection, rankings: Sequence[RankingSection]) -> Figures:
    """Return "By series" for the page. A row leads to its `file`, or to the `setting` that shows it already.

    A row lists the columns whose entries `failed` on it. `orders` has the row numbers as each column sorts them.
    """
    shown, settings = BySeries(section.board, _shown(section)), {each.standing: each.name for each in rankings}
    rows, columns = [], shown.table.columns
    for row, (series, cells) in enumerate(zip(shown.series, shown.table.rows)):
        failed = [position for position, column in enumerate(columns) if column.marks and column.marks[row]]
        setting = settings.get(series.standing)
        link = {"setting": setting} if setting else {"file": _path(section, series.name)}
        rows.append({"cells": [cell.text for cell in cells], "failed": failed} | link)
    return {"headings": [column.name for column in columns], "rows": rows, "orders": shown.orders()}


def series_files(
    boards: Sequence[BoardSection], rankings: Sequence[RankingSection], earlier: Sequence[ReportFolder]
) -> dict[str, bytes]:
    """Return the files by their paths. Those whose runs and code are unchanged are copied from `earlier` reports."""
    code = [checksum(file) for pattern in _CODE for file in sorted(_PACKAGE.glob(pattern))]
    files, missing = {}, []
    for path, entries, run in _wanted(boards, rankings):
        runs = [(entry.label, entry.runs[0].record) for entry in entries]
        stored = [[label, record.key, [record.files[f"{name}.parquet"] for name in TABLES]] for label, record in runs]
        key = f"esabench-{digest(code, run.record.key, stored)}"
        files[path] = written_before(path, key, earlier)
        if not files[path]:
            missing.append((path, key, entries, run))
    if missing:
        with progress("Writing the series' figures", len(missing)) as task:
            for path, key, entries, run in missing:
                files[path] = f'// {key}\nseriesLoaded("{packed(_numbers(entries, run))}");\n'.encode()
                task.advance()
    return files


def _numbers(entries: Sequence[Entry], run: StoredRun) -> Figures:
    outcomes, clock = [EntryOutcome.of(entry) for entry in entries], Clock.of(run)
    scored = f"Scored {clock.span_text(run.record.span)}. Channels scored: {len(run.record.scored_channels)}."
    return {"scored": scored, "overview": timeline(outcomes, clock), "views": close_ups(outcomes, clock)}


def _wanted(
    boards: Sequence[BoardSection], rankings: Sequence[RankingSection]
) -> Iterator[tuple[str, list[Entry], StoredRun]]:
    """Yield each file's path, the entries that finished its series under the leaderboard's labels, and any run."""
    on_the_page = {ranking.standing for ranking in rankings}
    for section in boards:
        shown = _shown(section)
        for position, series in enumerate(section.board.series):
            if series.standing not in on_the_page:
                own = [replace(entry, label=each.label) for each in shown if (entry := each.finished[position])]
                yield _path(section, series.name), own, (own or series.standing.entries)[0].runs[0]


def _shown(section: BoardSection) -> list[Contestant]:
    return representatives(section.board.contestants)


def _path(section: BoardSection, series: str) -> str:
    """The digits keep apart names that differ only in case."""
    return f"{section.name}/{plain(series, digest(series)[:6])}.js"
