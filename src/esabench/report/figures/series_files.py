"""A file for each series of a leaderboard, with the numbers of its figures. The page loads one when it is asked for.

The files are scripts, since a page that is opened from a disk may not fetch data.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from esabench.console import progress
from esabench.files import checksum, digest
from esabench.ranking.leaderboard import Contestant
from esabench.ranking.standings import Entry, Standing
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


@dataclass(frozen=True, eq=False)
class _SeriesFile:
    path: str
    run: StoredRun
    """Any run on the series."""
    entries: list[Entry]
    """Those that finished it, under the leaderboard's labels."""
    notes: list[str]
    """The runs' errors and warnings."""

    def key(self, code: object) -> str:
        """Return a text that changes whenever the content would."""
        records = {entry.label: entry.runs[0].record for entry in self.entries}
        runs = [[label, own.key, [own.files[f"{name}.parquet"] for name in TABLES]] for label, own in records.items()]
        return f"esabench-{digest(code, self.run.record.key, runs, self.notes)}"

    def numbers(self) -> Figures:
        outcomes, clock, record = [EntryOutcome.of(each) for each in self.entries], Clock.of(self.run), self.run.record
        return {
            "scored": f"Scored {clock.span_text(record.span)}. Channels scored: {len(record.scored_channels)}.",
            "notes": self.notes,
            "overview": timeline(outcomes, clock),
            "views": close_ups(outcomes, clock),
        }


def series_files(
    boards: Sequence[BoardSection], rankings: Sequence[RankingSection], earlier: Sequence[ReportFolder]
) -> dict[str, bytes]:
    """Return the files by their paths. Those whose runs and code are unchanged are copied from `earlier` reports."""
    code = [checksum(file) for pattern in _CODE for file in sorted(_PACKAGE.glob(pattern))]
    on_the_page = {ranking.standing for ranking in rankings}
    keys = {file: file.key(code) for section in boards for file in _files_of(section, on_the_page)}
    contents = {file.path: written_before(file.path, key, earlier) for file, key in keys.items()}
    missing = [file for file in keys if not contents[file.path]]
    if missing:
        with progress("Writing the series' figures", len(missing)) as task:
            for file in missing:
                contents[file.path] = f'// {keys[file]}\nseriesLoaded("{packed(file.numbers())}");\n'.encode()
                task.advance()
    return contents


def _files_of(section: BoardSection, on_the_page: Collection[Standing]) -> Iterator[_SeriesFile]:
    shown = _shown(section)
    for position, series in enumerate(section.board.series):
        if series.standing in on_the_page:
            continue
        entries = [replace(entry, label=each.label) for each in shown if (entry := each.finished[position])]
        records = [
            (each.label, run.record) for each in shown if (entry := each.entries[position]) for run in entry.runs
        ]
        notes = [f"{label}: {text}" for label, record in records for text in (record.error, *record.warnings) if text]
        run = (entries or series.standing.entries)[0].runs[0]
        yield _SeriesFile(_path(section, series.name), run, entries, list(dict.fromkeys(notes)))


def _shown(section: BoardSection) -> list[Contestant]:
    return representatives(section.board.contestants)


def _path(section: BoardSection, series: str) -> str:
    """The digits keep apart names that differ only in case."""
    return f"{section.name}/{plain(series, digest(series)[:6])}.js"
