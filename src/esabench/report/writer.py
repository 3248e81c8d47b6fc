"""Writing a report: one HTML page that needs no network, and its tables, figures and series in folders beside it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from jinja2 import Environment, PackageLoader

from esabench.console import warn
from esabench.data.formats.spreadsheet import to_csv
from esabench.errors import EsabenchError
from esabench.locks import locked
from esabench.ranking.standings import Standing
from esabench.report.figures.files import figure_files
from esabench.report.figures.packing import packed
from esabench.report.figures.plots import FigureSettings, Plot, SearchSection, plots_of
from esabench.report.figures.series_files import series_files, series_list
from esabench.report.folder import ReportFolder
from esabench.report.sections import BoardSection, RankingSection, Section, collections_sections, sections_of
from esabench.report.tables.formats import as_csv, as_markdown
from esabench.report.tables.frame import results_frame
from esabench.report.tables.latex import as_latex
from esabench.report.tables.leaderboard import leaderboard_frame
from esabench.report.tables.table import SPREAD_NOTE, Table, remarks_in
from esabench.store.owned import Output, OutputFolder

PAGE = "report.html"
# With plotly.js, of about 5 MB, and the tables, this keeps a page under 15 MB.
BYTES_FOR_CLOSE_UPS = 7_000_000
_TEMPLATES = Environment(loader=PackageLoader("esabench.report"), autoescape=True, trim_blocks=True)


@dataclass(frozen=True)
class Destination:
    page: Path
    results: Path | None = None
    """The results folder, if the report goes into it. Its `report.html` leads to the latest report."""
    is_latest: bool = True
    """False for a filtered report, to which `report.html` leads only if it leads to no other yet."""
    overwrite: bool = False
    """Whether the page and its files may replace files that esabench did not write."""

    @classmethod
    def named(cls, results: Path, name: str, is_latest: bool = True) -> "Destination":
        return cls(results / "reports" / name / PAGE, results, is_latest)


def write_report(
    standings: Sequence[Standing],
    destination: Destination,
    settings: FigureSettings,
    with_series: bool = False,
    searches: Sequence[SearchSection] = (),
) -> None:
    """Write the page and its files, which replace those that an earlier report left in the same place."""
    page, results = destination.page, destination.results
    if results is None:
        _page_at(page, destination.overwrite)  # Refuse a file of the user's before time goes into the figures.
    rankings, boards = sections_of(standings, with_series)
    plots = plots_of(rankings, boards, settings) if settings.are_wanted else {}
    plots |= {section.name: section.plots for section in searches if settings.are_wanted}
    pages = [page, *results.glob(f"reports/*/{PAGE}")] if results else [page]
    figures = figure_files(plots, [ReportFolder(_beside(each, "figures")) for each in pages])
    summaries = collections_sections(boards)
    table_files = _table_files(standings, rankings, boards, [*summaries, *searches])
    series = series_files(boards, rankings, [ReportFolder(_beside(each, "series")) for each in pages])
    if series and not rankings:  # Only the series need it, so the page itself stays small.
        series["plotly.min.js"] = _plotly().read_bytes()
    folders = {
        "tables": {name: text.encode() for name, text in table_files.items()},
        "figures": figures,
        "series": series,
    }
    text = _page(summaries, rankings, boards, plots, page.stem, searches, figures)
    if results is None:
        _write(page, text, folders, destination)
        return
    with locked(results / PAGE):  # Two benchmarks may end at once.
        _write(page, text, folders, destination)
        if destination.is_latest or not (results / PAGE).exists():
            link = _TEMPLATES.get_template("link.html").render(target=page.relative_to(results).as_posix())
            _write(results / PAGE, link, {kind: {} for kind in folders}, destination)


def _write(page: Path, text: str, folders: Mapping[str, Mapping[str, bytes]], destination: Destination) -> None:
    for kind, contents in folders.items():
        ReportFolder(_beside(page, kind)).fill(contents, destination.overwrite)
    try:
        _page_at(page, destination.overwrite).write_text(text)
    except EsabenchError:
        if destination.results is None:
            raise
        warn(f"{page} is not as a report wrote it, so it is kept; move it away to get the new one.")


def _page_at(page: Path, overwrite: bool) -> Output:
    """Return the page as an output. A page that its folder's list does not name is recognised by its title."""
    if not overwrite and page.is_file() and page.name not in OutputFolder(page.parent).listed():
        with page.open("rb") as file:
            overwrite = b"<title>esabench report</title>" in file.read(2000)
    return Output(page, overwrite)


def _plotly() -> Traversable:
    return files("plotly").joinpath("package_data/plotly.min.js")


def _beside(page: Path, kind: str) -> Path:
    return page.with_name(f"{page.stem}_{kind}")


def _table_files(
    standings: Sequence[Standing],
    rankings: Sequence[RankingSection],
    boards: Sequence[BoardSection],
    others: Sequence[Section],
) -> dict[str, str]:
    """Return the files by their paths: a folder for each setting, and each kind of table for all settings at once."""
    files = {"runs.csv": to_csv(results_frame(standings))}
    sections: list[Section] = [*rankings, *boards, *others]
    by_name: dict[str, dict[str, Table]] = defaultdict(dict)
    latex: dict[str, list[str]] = defaultdict(list)
    for section in sections:
        for name, table in section.tables.items():
            by_name[name][section.title] = table
            latex[name].append(as_latex(section.title, table, f"tab:{section.name}:{name}"))
            files[f"{section.name}/{name}.tex"] = latex[name][-1]
            files[f"{section.name}/{name}.csv"] = as_csv({section.title: table})
    for name, tables in by_name.items():
        files[f"{name}.csv"] = as_csv(tables)
        files[f"{name}.md"] = as_markdown(tables)
        files[f"{name}.tex"] = "\\clearpage\n".join(latex[name])  # LaTeX can hold back only so many tables.
    if boards:  # The same as `esabench.leaderboard()`.
        files["leaderboard.csv"] = to_csv(leaderboard_frame([section.board for section in boards]))
    return files


def _page(
    summaries: Sequence[Section],
    rankings: Sequence[RankingSection],
    boards: Sequence[BoardSection],
    plots: Mapping[str, Sequence[Plot]],
    stem: str,
    searches: Sequence[Section],
    figures: Mapping[str, bytes],
) -> str:
    """Return the HTML of the page STEM.html. Once the close-ups have used up their bytes, later rankings get none."""
    overviews, close_ups = {}, {}
    room = BYTES_FOR_CLOSE_UPS
    for section in rankings:
        overviews[section.name] = packed(section.overview)
        own = packed(section.close_ups) if room > 0 else ""
        room -= len(own)
        close_ups[section.name] = own if room > 0 else ""
    return _TEMPLATES.get_template("page.html").render(
        remarks_in=remarks_in,
        zip=zip,
        plots=plots,
        stem=stem,
        spread_note=SPREAD_NOTE,
        summaries=list(summaries),
        rankings=rankings,
        boards=boards,
        searches=list(searches),
        figures=figures,
        overviews=overviews,
        close_ups=close_ups,
        series_lists={section.name: packed(series_list(section, rankings)) for section in boards},
        version=version("esabench"),
        plotly=_plotly().read_text("utf-8") if rankings else "",
    )
