"""From a plot's numbers to the content of its files."""

import io

import matplotlib.style

from esabench.report.figures.drawing import charts, close_up, searches, timeline
from esabench.report.figures.drawing.canvas import STYLE, mark_as_simulated
from esabench.report.figures.plots import Plot

_DRAW = {
    "intervals": charts.intervals,
    "critical_difference": charts.critical_difference,
    "timeline": timeline.timeline,
    "close_up": close_up.close_up,
    "over_time": charts.over_time,
    "phases": charts.phases,
    "training": charts.training,
    "best_by_trial": searches.best_by_trial,
    "importance": searches.importance,
    "slice": searches.setting_slice,
}


def drawn(plot: Plot, key: str) -> dict[str, bytes]:
    """Return the figure by suffix, with the key in its metadata and no date, so that equal numbers give equal files."""
    pdf, svg = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", STYLE]):  # The user's own style neither counts nor changes.
        figure = _DRAW[plot.kind](plot.numbers)
        if plot.is_simulated:
            mark_as_simulated(figure)
        figure.savefig(pdf, format="pdf", metadata={"Keywords": key, "CreationDate": None})
        figure.savefig(svg, format="svg", metadata={"Keywords": [key], "Date": None})
    return {"pdf": pdf.getvalue(), "svg": svg.getvalue()}
