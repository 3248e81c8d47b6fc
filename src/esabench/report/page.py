"""The report as one HTML page that needs no network."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader

from esabench.report.figures.plots import Plot
from esabench.report.sections import BoardSection, RankingSection
from esabench.report.tables.table import parts

# With plotly.js, of about 5 MB, and the tables, this keeps a page under 15 MB.
BYTES_FOR_CLOSE_UPS = 7_000_000


def render(
    rankings: Sequence[RankingSection], boards: Sequence[BoardSection], plots: Mapping[str, Sequence[Plot]], stem: str
) -> str:
    """Return the HTML of the page STEM.html. Once the close-ups have used up their bytes, later rankings get none."""
    overviews, close_ups = {}, {}
    room = BYTES_FOR_CLOSE_UPS
    for section in rankings:
        overviews[section.name] = _packed(section.overview)
        packed = _packed(section.close_ups) if room > 0 else ""
        room -= len(packed)
        close_ups[section.name] = packed if room > 0 else ""
    templates = _templates()
    templates.globals |= {"parts": parts, "plots": plots, "stem": stem}
    return templates.get_template("page.html").render(
        rankings=rankings,
        boards=boards,
        overviews=overviews,
        close_ups=close_ups,
        version=version("esabench"),
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8") if rankings else "",
    )


def render_link(target: str) -> str:
    """Return the HTML of a page that opens another, given by its relative path."""
    return _templates().get_template("link.html").render(target=target)


def _templates() -> Environment:
    return Environment(loader=PackageLoader("esabench.report"), autoescape=True, trim_blocks=True)


def is_report(page: Path) -> bool:
    """Return whether a file has the title that esabench gives its pages."""
    with page.open("rb") as file:
        return b"<title>esabench report</title>" in file.read(2000)


def _packed(content: object) -> str:
    """Return the content as JSON, gzipped and in base64."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()
