"""The report as one HTML page that needs no network."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, PackageLoader

from esabench.ranking.leaderboard import Leaderboard
from esabench.ranking.standings import Standing
from esabench.report import figures
from esabench.report.tables.sheet import Sheet, is_numeric

# With plotly.js, of about 5 MB, and the tables, this keeps a page under 15 MB.
BYTES_FOR_CLOSE_UPS = 7_000_000


@dataclass(frozen=True)
class BoardSection:
    board: Leaderboard
    sheets: dict[str, Sheet | None]
    diagram: str | None
    """The critical-difference diagram, as SVG."""


def render(
    standings: Sequence[Standing], sheets: Sequence[Mapping[str, Sheet | None]], boards: Sequence[BoardSection] = ()
) -> str:
    """Return the page's HTML. Once the close-ups have used up their bytes, the remaining standings get none."""
    sections = []
    room = BYTES_FOR_CLOSE_UPS
    for standing, own in zip(standings, sheets):
        close_ups = _packed(figures.close_ups(standing)) if room > 0 else ""
        room -= len(close_ups)
        sections.append(
            {
                "standing": standing,
                "sheets": own,
                "overview": _packed(figures.overview(standing)),
                "close_ups": close_ups if room > 0 else "",
            }
        )
    templates = Environment(loader=PackageLoader("esabench.report"), autoescape=True, trim_blocks=True)
    return templates.get_template("page.html").render(
        sections=sections,
        boards=boards,
        is_numeric=is_numeric,
        most_detectors=figures.MOST_DETECTORS,
        version=version("esabench"),
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8") if sections else "",
    )


def _packed(content: object) -> str:
    """Return the content as JSON, gzipped and in base64."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()
