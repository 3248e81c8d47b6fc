"""Writing a report: the page, and its tables and figures in two folders beside it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from esabench.console import warn
from esabench.data.formats.spreadsheet import to_csv
from esabench.errors import EsabenchError
from esabench.locks import locked
from esabench.ranking.standings import Standing
from esabench.report.figures.files import figure_files
from esabench.report.figures.plots import board_plots, ranking_plots
from esabench.report.figures.settings import FigureSettings
from esabench.report.folder import ReportFolder
from esabench.report.page import is_report, render
from esabench.report.sections import BoardSection, RankingSection, Section, sections_of
from esabench.report.tables.formats import as_csv, as_markdown, as_plain_csv
from esabench.report.tables.frame import results_frame
from esabench.report.tables.latex import as_latex
from esabench.report.tables.leaderboard import leaderboard_frame
from esabench.report.tables.sheet import Sheet
from esabench.store.owned import Output, OutputFolder

PAGE = "report.html"


@dataclass(frozen=True)
class Destination:
    page: Path
    results: Path | None = None
    """The folder of results, if the report is one of those in it. Its `report.html` is the copy of the latest."""
    is_latest: bool = True
    """False for a filtered report, which is copied only if there is no copy yet."""
    overwrite: bool = False
    """Whether the page and its files may replace files that esabench did not write."""

    @classmethod
    def named(cls, results: Path, name: str, is_latest: bool = True) -> "Destination":
        return cls(results / "reports" / name / PAGE, results, is_latest)


def write_report(
    standings: Sequence[Standing], destination: Destination, settings: FigureSettings, with_series: bool = False
) -> None:
    """Write the page and its files, which replace those that an earlier report left in the same place."""
    page, results = destination.page, destination.results
    if results is None:
        _page_at(page, destination.overwrite)  # It refuses before the figures are drawn.
    rankings, boards = sections_of(standings, with_series)
    plots = {}
    if settings.are_wanted:
        settings.require_events_among([event["name"] for section in rankings for event in section.overview["events"]])
        plots = {section.name: ranking_plots(section, settings) for section in rankings}
        plots |= {section.name: board_plots(section) for section in boards}
    earlier_pages = [page, results / PAGE] if results else [page]
    figures = figure_files(plots, [ReportFolder(_beside(each, "figures")) for each in earlier_pages])
    tables = {name: text.encode() for name, text in _table_files(standings, rankings, boards).items()}
    text = render(rankings, boards, plots, page.stem)

    def write(to: Path) -> None:
        ReportFolder(_beside(to, "tables")).fill(tables, destination.overwrite)
        ReportFolder(_beside(to, "figures")).fill(figures, destination.overwrite)
        try:
            _page_at(to, destination.overwrite).write_text(text)
        except EsabenchError:
            if to == page and results is None:
                raise
            warn(f"{to} is not as a report wrote it, so it is kept; move it away to get the new one.")

    if results is None:
        write(page)
        return
    with locked(results / PAGE):  # Two benchmarks may end at once.
        write(page)
        if destination.is_latest or not (results / PAGE).exists():
            write(results / PAGE)


def _page_at(page: Path, overwrite: bool) -> Output:
    """Earlier releases put their pages on no list, so an unlisted page is known by its title."""
    is_earlier = page.is_file() and page.name not in OutputFolder(page.parent).listed() and is_report(page)
    return Output(page, overwrite or is_earlier)


def _beside(page: Path, kind: str) -> Path:
    return page.with_name(f"{page.stem}_{kind}")


def _table_files(
    standings: Sequence[Standing], rankings: Sequence[RankingSection], boards: Sequence[BoardSection]
) -> dict[str, str]:
    """Return the files by their paths: a folder for each setting, and each kind of table for all settings at once."""
    files = {"runs.csv": to_csv(results_frame(standings))}
    sections: list[Section] = [*rankings, *boards]
    sheets: dict[str, list[tuple[str, Sheet]]] = defaultdict(list)
    latex: dict[str, list[str]] = defaultdict(list)
    for section in sections:
        for name, sheet in section.sheets.items():
            sheets[name].append((section.title, sheet))
            latex[name].append(as_latex(section.title, sheet, f"tab:{section.name}:{name}"))
            files[f"{section.name}/{name}.tex"] = latex[name][-1]
            files[f"{section.name}/{name}.csv"] = as_plain_csv(section.title, sheet)
    for name, titled in sheets.items():
        files[f"{name}.csv"] = as_csv(titled)
        files[f"{name}.md"] = as_markdown(titled)
        files[f"{name}.tex"] = "\\clearpage\n".join(latex[name])  # LaTeX can hold back only so many tables.
    if boards:  # The same as `esabench.leaderboard()`.
        files["leaderboard.csv"] = to_csv(leaderboard_frame([section.board for section in boards]))
    return files
