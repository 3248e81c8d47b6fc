"""Writing a report: the page, and its tables as files."""

from collections.abc import Sequence
from pathlib import Path

from esabench.data.formats.spreadsheet import to_csv
from esabench.files import write_text
from esabench.ranking.standings import Standing
from esabench.report.page import render
from esabench.report.tables.contents import sheets_of
from esabench.report.tables.formats import FORMATS
from esabench.report.tables.frame import results_frame

PAGE = "report.html"


def write_report(standings: Sequence[Standing], page: Path) -> None:
    """The tables go in a folder beside the page, and replace those of an earlier report."""
    sheets = [sheets_of(standing, standings) for standing in standings]
    write_text(page, render(standings, sheets))
    folder = page.with_name(f"{page.stem}_tables")
    write_text(folder / "runs.csv", to_csv(results_frame(standings)))
    for name in sheets[0]:
        titled = []
        for standing, own in zip(standings, sheets):
            sheet = own[name]
            if sheet:
                titled.append((standing.title, sheet))
        for suffix, convert in FORMATS.items():
            if titled:
                write_text(folder / f"{name}.{suffix}", convert(titled))
            else:
                (folder / f"{name}.{suffix}").unlink(missing_ok=True)
