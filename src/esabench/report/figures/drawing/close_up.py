"""One event or false alarm: the telemetry, a score with its threshold, and each detector's alarms."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from esabench.report.figures.drawing.canvas import (
    ALARM,
    ANOMALY,
    GREY,
    INK,
    RARE_EVENT,
    TOP,
    Rows,
    as_dates,
    canvas,
    height_of,
    label_dates,
    panel,
    place,
    width_of,
    wrapped,
)
from esabench.report.figures.series import Figures

_PANEL, _GAP, _BELOW, _BAR = 34, 5, 24, 3
_LEAST_LEFT = 40
_CODE_COLOURS = {1: ANOMALY, 2: RARE_EVENT}
_SHORT_VERDICTS = {"missed only by the grid": "grid miss", "false only by the grid": "by grid", "false alarm": "false"}


def close_up(numbers: Figures) -> Figure:
    edges = as_dates(numbers["first"] + np.cumsum([0, *numbers["steps"]]))
    span, response = as_dates(numbers["range"]), numbers["response"]
    rows = Rows([row["label"] for row in numbers["rows"]], gap=0.5)
    verdicts = [_SHORT_VERDICTS.get(row["verdict"], row["verdict"]) for row in numbers["rows"]]
    left, right = max(rows.width, _LEAST_LEFT), max(map(width_of, [*verdicts, "threshold"])) + 5
    title = wrapped(numbers["title"], 42)
    names = [wrapped(channel["name"], 32) for channel in numbers["channels"]]
    names.append(wrapped(_score_name(numbers["scorer"], response), 32))

    top = TOP + height_of(title) - 8
    figure = canvas(top + sum(height_of(name) + _PANEL + _GAP for name in names) + rows.height + _BELOW)
    figure.text(*place(figure, 2, 1), title, va="top")
    panels = []
    for name in names:
        top += height_of(name) + 2
        axes = panel(figure, left, top, _PANEL, right)
        axes.text(0, 1.03, name, transform=axes.transAxes, va="bottom")
        axes.set(xlim=span, xticks=[])
        axes.yaxis.set(major_locator=MaxNLocator(3), major_formatter=StrMethodFormatter("{x:.5g}"))
        panels.append(axes)
        top += _PANEL + _GAP - 2
    for axes, channel in zip(panels, numbers["channels"]):
        _draw_channel(axes, edges, channel)
    _draw_score(panels[-1], edges, response)

    axes = panel(figure, left, top, rows.height, right)
    for row, verdict, middle in zip(numbers["rows"], verdicts, rows.middles):
        colour = GREY if row["verdict"].startswith("missed") else ALARM
        bars = [(start, end - start) for start, end in as_dates(row["alarms"])]
        axes.broken_barh(bars, (middle - _BAR, 2 * _BAR), color=colour, linewidth=0.3)
        axes.text(1.02, middle, verdict, transform=axes.get_yaxis_transform(), va="center")
    _shade(axes, [label for channel in numbers["channels"] for label in channel["labels"]])
    rows.label(axes)
    axes.set_xlim(*span)
    label_dates(axes)
    return figure


def _score_name(scorer: str, response: Figures) -> str:
    if not response["score"]:
        return f"{scorer} has no score"
    return f"score of {scorer}, less its threshold" if response["isExcess"] else f"score of {scorer}"


def _draw_channel(axes: Axes, edges: np.ndarray, channel: Figures) -> None:
    if channel["band"]:
        low, high = np.split(_expanded(channel["band"]), 2)
        axes.fill_between(edges, _held(low), _held(high), step="post", color=INK, linewidth=0.5)
    _shade(axes, channel["labels"])


def _draw_score(axes: Axes, edges: np.ndarray, response: Figures) -> None:
    if not response["score"]:
        axes.set_yticks([])
        return
    axes.plot(edges, _held(_expanded(response["score"])), drawstyle="steps-post", color=ALARM, linewidth=0.7)
    level = response["level"]
    if level is not None:
        axes.plot(edges[[0, -1]], [level, level], color=INK, linestyle="--", linewidth=0.6, gid="threshold")
        axes.text(1.02, level, "threshold", transform=axes.get_yaxis_transform(), va="center")


def _shade(axes: Axes, labels: Sequence[Sequence[int]]) -> None:
    """Shade each label at its true time. Its outline keeps one of no length visible."""
    for start, end, code in dict.fromkeys(map(tuple, labels)):
        colour = _CODE_COLOURS.get(code, GREY)
        axes.axvspan(
            *as_dates([start, end]), facecolor=(colour, 0.15), edgecolor=(colour, 0.6), linewidth=0.5, zorder=0
        )


def _expanded(packed: Figures) -> np.ndarray:
    levels = np.array(packed["levels"], float)
    return np.where(levels < 0, np.nan, packed["low"] + packed["step"] * levels)


def _held(values: np.ndarray) -> np.ndarray:
    """Return a value for each edge of the buckets: the last holds to the end."""
    return np.append(values, values[-1])
