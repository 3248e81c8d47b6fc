"""The events, and where each detector alarms, over the whole test span."""

import itertools
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from esabench.report.figures.drawing import canvas
from esabench.report.figures.drawing.canvas import ANOMALY, GREY, INK, RARE_EVENT, TOP, Rows
from esabench.report.figures.series import Figures

_BINS, _BELOW, _BAR = 150, 56, 3.5
# The least share of time under alarm for each shade, and its name.
_SHADES = [(0.0, "#f7c88b", "below 1%"), (0.01, "#e08a2e", "1 to 10%"), (0.1, "#9c3f00", "more")]
_MARKS: dict[str, dict[str, Any]] = {
    "anomaly": {"marker": "D", "markersize": 2.5, "color": ANOMALY, "markeredgewidth": 0},
    "rare event": {"marker": "s", "markersize": 2.8, "color": RARE_EVENT, "markeredgewidth": 0},
    "other": {"marker": "^", "markersize": 3, "color": GREY, "markeredgewidth": 0},
    "found": {"marker": "o", "markersize": 2.2, "color": INK, "markeredgecolor": "white", "markeredgewidth": 0.25},
    "missed by grid": {
        "marker": "o",
        "markersize": 3,
        "color": INK,
        "markerfacecolor": "white",
        "markeredgewidth": 0.5,
    },
}


def timeline(numbers: Figures) -> Figure:
    rows = Rows(["events", *(row["label"] for row in numbers["rows"])])
    figure = canvas.new_figure(TOP + rows.height + _BELOW)
    axes = canvas.panel(figure, rows.width, TOP, rows.height)
    time = canvas.TimeAxis(numbers["inRows"])
    edges = time.at(numbers["times"])
    starts = time.at([event["start"] for event in numbers["events"]])
    categories = np.array([event["category"] for event in numbers["events"]], str)

    points: dict[str, list[tuple[float, float]]] = {name: [] for name in _MARKS}
    for start, category in zip(starts, categories):
        name = {"Anomaly": "anomaly", "Rare Event": "rare event"}.get(category, "other")
        points[name].append((start, rows.middles[0]))
    for row, middle in zip(numbers["rows"], rows.middles[1:]):
        _draw_alarms(axes, edges, np.array(row["density"], float), middle)
        points["found"] += [(start, middle) for start in starts[np.array(row["detected"], bool)]]
        points["missed by grid"] += [(start, middle) for start in starts[np.array(row["missedByGrid"], bool)]]
    marks = [axes.plot(*zip(*own), linestyle="", label=name, **_MARKS[name])[0] for name, own in points.items() if own]

    rows.label(axes)
    axes.set_xlim(edges[0], edges[-1])
    time.label(axes)
    shades = [Line2D([], [], linestyle="", label="time under alarm:")]
    shades += [
        Line2D([], [], color=colour, linewidth=5, solid_capstyle="butt", label=name) for _, colour, name in _SHADES
    ]
    for handles, top in ((marks, _BELOW - 30), (shades, _BELOW - 20)):
        if handles:
            anchor = canvas.place(figure, 4, TOP + rows.height + top + 6)
            figure.legend(handles=handles, loc="upper left", bbox_to_anchor=anchor, ncols=5, handlelength=0.8)
    return figure


def _draw_alarms(axes: Axes, edges: np.ndarray, shares: np.ndarray, middle: float) -> None:
    """Draw one detector's row. Buckets are merged until each can be seen in print, and any alarm in one colours it."""
    cuts = np.unique(np.arange(_BINS) * len(shares) // _BINS)
    merged = np.add.reduceat(shares, cuts) / np.diff(cuts, append=len(shares))
    shade = np.searchsorted([least for least, _, _ in _SHADES], merged, "left") - 1  # -1 where there is no alarm.
    ends = edges[np.append(cuts, len(shares))]
    changes = np.flatnonzero(np.diff(shade, prepend=-2, append=-2))
    stretches = [(first, stop) for first, stop in itertools.pairwise(changes) if shade[first] >= 0]
    segments = [[(ends[first], middle), (ends[stop], middle)] for first, stop in stretches]
    colours = [_SHADES[shade[first]][1] for first, _ in stretches]
    axes.add_collection(LineCollection(segments, colors=colours, linewidths=2 * _BAR, capstyle="butt", zorder=1))
