"""A close-up: telemetry, scores and alarms over one span. The report's figures and `run.plot` are both drawn here.

Times are a `Clock`'s positions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from esabench.report.figures.drawing import canvas
from esabench.report.figures.drawing.canvas import ALARM, GREY, INK, TimeAxis, height_of, width_of, wrapped
from esabench.report.figures.series import Figures

LABEL_COLOURS = {1: canvas.ANOMALY, 2: canvas.RARE_EVENT, 3: GREY, 4: GREY}
"""By the label's code."""
_PANEL, _GAP, _BELOW, _BAR = 34, 5, 24, 3  # In points.
_SHORT_VERDICTS = {"missed only by the grid": "grid miss", "false only by the grid": "by grid", "false alarm": "false"}


@dataclass(frozen=True, eq=False)
class Trace:
    """The lowest and the highest value in each bucket of time."""

    low: np.ndarray
    high: np.ndarray
    colour: str = INK
    threshold: float | None = None
    moving_levels: Sequence[np.ndarray] = ()
    """In place of `threshold`, the upper and any lower level in each bucket."""


@dataclass(frozen=True, eq=False)
class Panel:
    name: str
    traces: Sequence[Trace]
    labels: Sequence[Sequence[float]] = ()
    """The start, end and code of each label."""
    alarms: Sequence[Sequence[float]] = ()
    """The start and end of each alarm on this channel."""


@dataclass(frozen=True, eq=False)
class CloseUp:
    title: str
    time: TimeAxis
    span: Sequence[float]
    bucket_edges: np.ndarray
    panels: Sequence[Panel]
    rows: Sequence[Figures]
    """Each detector's `label`, `verdict` and `alarms`, for the strip below the panels."""
    labels: Sequence[Sequence[float]]
    """The labels to shade in that strip."""


def close_up(numbers: Figures) -> Figure:
    """Draw one of the report's events or false alarms."""
    panels = []
    for channel in numbers["channels"]:
        traces = [Trace(*_unpacked(channel["band"]).reshape(2, -1))] if channel["band"] else []
        panels.append(Panel(channel["name"], traces, channel["labels"]))
    scorer, response = numbers["scorer"], numbers["response"]
    if response["score"]:
        scores = _unpacked(response["score"])
        trace = Trace(scores, scores, ALARM, response["level"], [_unpacked(each) for each in response["movingLevels"]])
        panels.append(Panel(f"score of {scorer}{response['aboutScore']}", [trace]))
    else:
        panels.append(Panel(f"{scorer} has no score", []))
    edges = numbers["first"] + np.cumsum([0, *numbers["steps"]])
    labels = [label for panel in panels for label in panel.labels]
    time = TimeAxis(numbers["inRows"])
    return draw_close_up(CloseUp(numbers["title"], time, numbers["range"], edges, panels, numbers["rows"], labels))


def draw_close_up(view: CloseUp, width: float = canvas.WIDTH, footer: float = 0) -> Figure:
    """Return a figure that is `width` points wide, with `footer` points left free at the bottom."""
    rows = canvas.Rows([row["label"] for row in view.rows], gap=0.5)
    verdicts = [_SHORT_VERDICTS.get(row["verdict"]) or row["verdict"] for row in view.rows]
    title = wrapped(view.title, round(width / 6))
    names = [wrapped(name, round(width / 8)) for name in (*(panel.name for panel in view.panels), "alarms")]
    heights = [_PANEL * min(width / canvas.WIDTH, 2)] * len(view.panels) + [rows.height]
    right = max(map(width_of, [*verdicts, "threshold"])) + 5

    top = height_of(title) + 4
    body = sum(height_of(name) + height + _GAP for name, height in zip(names, heights))
    figure = canvas.new_figure(top + body + _BELOW + footer, width)
    figure.text(*canvas.place(figure, 2, 1), title, va="top")
    for name, height in zip(names, heights):
        axes = canvas.panel(figure, 0, top + height_of(name) + 2, height, right)
        axes.set_ylabel(name, rotation=0, ha="left", va="bottom")
        axes.yaxis.set_label_coords(0, 1 + 1 / height)
        axes.set(xlim=view.time.at(view.span), xticks=[])
        top += height_of(name) + height + _GAP
    *panel_axes, strip = figure.axes
    for axes, panel in zip(panel_axes, view.panels):
        _draw_panel(axes, panel, view.time.at(view.bucket_edges), view.time)
    for row, verdict, middle in zip(view.rows, verdicts, rows.middles):
        colour = GREY if row["verdict"].startswith("missed") else ALARM
        strip.broken_barh(_bars(row["alarms"], view.time), (middle - _BAR, 2 * _BAR), color=colour, linewidth=0.6)
        _write_beside(strip, middle, verdict)
    _shade(strip, view.labels, view.time)
    rows.label(strip)

    ticks = [axes.yaxis.get_major_formatter()(tick) for axes in panel_axes for tick in axes.get_yticks()]
    left = max(rows.width, width_of(max(ticks, key=len, default="0")) + 8) / width
    for axes in figure.axes:
        box = axes.get_position()
        axes.set_position((left, box.y0, box.x1 - left, box.height))
    view.time.label(strip)
    return figure


def _draw_panel(axes: Axes, panel: Panel, edges: np.ndarray, time: TimeAxis) -> None:
    axes.yaxis.set(major_locator=MaxNLocator(3), major_formatter=StrMethodFormatter("{x:.8g}"))
    for trace in panel.traces:
        low, high = (np.append(values, values[-1]) for values in (trace.low, trace.high))  # Held to the last edge.
        if (low < high).any():
            axes.fill_between(edges, low, high, step="post", color=trace.colour, linewidth=0.5)
        axes.step(edges, high, where="post", color=trace.colour, linewidth=0.6)
    colours = {trace.threshold: trace.colour for trace in panel.traces if trace.threshold is not None}
    for level, colour in colours.items():
        axes.plot(edges[[0, -1]], [level, level], "--", color=colour if len(colours) > 1 else INK, linewidth=0.6)
    last_levels = list(colours)
    for trace in panel.traces:
        for levels in trace.moving_levels:
            colour = trace.colour if len(panel.traces) > 1 else INK
            axes.step(edges, np.append(levels, levels[-1]), "--", where="post", color=colour, linewidth=0.6)
            last_levels += levels[np.isfinite(levels)][-1:].tolist()
    if last_levels:
        _write_beside(axes, max(last_levels), "threshold")
    if not panel.traces:
        axes.set_yticks([])
    _shade(axes, panel.labels, time)
    if panel.alarms:
        axes.broken_barh(_bars(panel.alarms, time), (0, 0.06), transform=axes.get_xaxis_transform(), color=ALARM)


def _write_beside(axes: Axes, y: float, text: str) -> None:
    axes.annotate(text, (1, y), (3, 0), axes.get_yaxis_transform(), "offset points", va="center")


def _shade(axes: Axes, labels: Sequence[Sequence[float]], time: TimeAxis) -> None:
    """Shade each label at its true time. The outline keeps a label of no length visible."""
    for code, colour in LABEL_COLOURS.items():
        spans = sorted({(start, end) for start, end, own in labels if own == code})
        if spans:
            bars = axes.broken_barh(_bars(spans, time), (0, 1), transform=axes.get_xaxis_transform(), zorder=0)
            bars.set(facecolor=(colour, 0.15), edgecolor=(colour, 0.6), linewidth=0.5)


def _bars(spans: Sequence[Sequence[float]], time: TimeAxis) -> list[tuple[float, float]]:
    """Return the start and the length of each span on the axis."""
    return [(start, end - start) for start, end in map(time.at, spans)]


def _unpacked(packed: Figures) -> np.ndarray:
    """Return the values that `close_ups._quantized` packed."""
    levels = np.array(packed["levels"], float)
    return np.where(levels < 0, np.nan, packed["low"] + packed["step"] * levels)
