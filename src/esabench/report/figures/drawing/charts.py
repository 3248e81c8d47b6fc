"""Charts: event F with its intervals, over time and by phase, mean ranks, and a network's losses."""

import itertools

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from esabench.report.figures.drawing import canvas
from esabench.report.figures.drawing.canvas import GREY, INK, TOP, Rows, height_of, new_figure, panel, place, wrapped
from esabench.report.figures.series import Figures

_LEFT, _HEIGHT, _BELOW, _BAR_GAP = 40, 105, 26, 4  # In points.
_MARKERS = "osD^v<>"  # Seven markers and ten colours tell 70 detectors apart, and some in black and white.


def intervals(numbers: Figures) -> Figure:
    rows = Rows([row["label"] for row in numbers["rows"]])
    figure = new_figure(TOP + rows.height + _BELOW)
    axes = panel(figure, rows.width, TOP, rows.height)
    scores, lows, highs = zip(*(row["f"] for row in numbers["rows"]))
    colours = [GREY if row["chance"] else INK for row in numbers["rows"]]
    axes.hlines(rows.middles, lows, highs, colors=colours)
    axes.scatter(scores, rows.middles, s=10, c=colours, zorder=3, clip_on=False)
    rows.label(axes)
    axes.set(xlim=numbers["axis"]["range"] or axes.get_xlim(), xlabel=numbers["axis"]["title"])
    axes.grid(axis="x", color="#e3e8ed", linewidth=0.5)
    axes.set_axisbelow(True)
    return figure


def critical_difference(numbers: Figures) -> Figure:
    """The worst entry's name comes first, so that no line crosses another."""
    ranks, bars = numbers["ranks"], numbers["cliques"]
    rows = Rows([f"{label} ({rank:.2f})" for label, rank in zip(numbers["labels"], ranks)][::-1])
    above_rows = _BAR_GAP * (len(bars) + 1)
    title = wrapped(numbers["axis"], 52)
    top = TOP + height_of(title) + 14
    figure = new_figure(top + above_rows + rows.height + 2)
    figure.text(*place(figure, 8, TOP), title, va="top")
    axes = panel(figure, 8, top, above_rows + rows.height, right=rows.width + 4)
    margin = 0.03 * (numbers["rivals"] - 1)
    end = numbers["rivals"] + margin
    for rank, middle in zip(ranks[::-1], rows.middles):
        axes.plot([rank, rank, end], [-above_rows, middle, middle], color=GREY, linewidth=0.7)
    for position, (first, last) in enumerate(bars, 1):
        ends = [ranks[first] - margin / 2, ranks[last] + margin / 2]
        axes.plot(ends, [_BAR_GAP * position - above_rows] * 2, color=INK, linewidth=2, solid_capstyle="butt")
    axes.yaxis.tick_right()
    rows.label(axes)
    axes.set(xlim=(1 - margin, end), ylim=(rows.height, -above_rows))
    axes.xaxis.set(ticks_position="top", major_locator=MaxNLocator(7, integer=True))
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def _legend(numbers: Figures) -> tuple[list[str], float]:
    """Return the rows' labels, and their height in two columns."""
    labels = [wrapped(row["label"]) for row in numbers["rows"]]
    half = (len(labels) + 1) // 2
    return labels, max(sum(height_of(label) + 1.5 for label in column) for column in (labels[:half], labels[half:]))


def over_time(numbers: Figures) -> Figure:
    (labels, legend_height), height, gap = _legend(numbers), 66, 8
    bottom = TOP + 2 * height + gap + _BELOW
    figure = new_figure(bottom + legend_height + 4)
    scores, false_alarms = (panel(figure, _LEFT, top, height) for top in (TOP, TOP + height + gap))
    time = canvas.TimeAxis(numbers["inRows"])
    edges = time.at(numbers["edges"])
    middles, lines = (edges[:-1] + edges[1:]) / 2, []
    for row, marker in zip(numbers["rows"], itertools.cycle(_MARKERS)):
        lines += scores.plot(middles, np.array(row["f"], float), marker=marker, markersize=2.5, clip_on=False)
        false_alarms.plot(middles, row["falseAlarms"], marker=marker, markersize=2.5, clip_on=False)
    scores.set(xlim=edges[[0, -1]], xticks=[], ylim=(0, 1), ylabel=numbers["score"])
    false_alarms.set_yscale("symlog", linthresh=1, linscale=0.4)
    most = max(max(row["falseAlarms"]) for row in numbers["rows"])
    false_alarms.set(xlim=edges[[0, -1]], ylim=(0, max(1.5 * most, 10)), ylabel="false alarms")
    false_alarms.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    time.label(false_alarms)
    figure.legend(lines, labels, loc="upper left", bbox_to_anchor=place(figure, 10, bottom), ncols=2)
    return figure


def phases(numbers: Figures) -> Figure:
    labels, legend_height = _legend(numbers)
    names = [wrapped(name, 50 // len(numbers["names"]) + 1) for name in numbers["names"]]
    below = _BELOW + max(map(height_of, names)) - 8
    figure = new_figure(TOP + _HEIGHT + below + legend_height + 4)
    axes = panel(figure, _LEFT - 8, TOP, _HEIGHT)
    lines = []
    for row, marker in zip(numbers["rows"], itertools.cycle(_MARKERS)):
        lines += axes.plot(np.array(row["f"], float), marker=marker, markersize=2.5, clip_on=False)
    axes.set_xticks(range(len(names)), names)
    axes.set(xlim=(-0.4, len(names) - 0.6), ylim=(0, None), xlabel="training phase", ylabel=numbers["score"])
    figure.legend(lines, labels, loc="upper left", bbox_to_anchor=place(figure, 10, TOP + _HEIGHT + below + 2), ncols=2)
    return figure


def training(numbers: Figures) -> Figure:
    title = wrapped(", ".join(numbers["labels"]), 42)
    top = TOP + height_of(title) - 6
    figure = new_figure(top + _HEIGHT + _BELOW)
    figure.text(*place(figure, 2, 1), title, va="top")
    axes = panel(figure, _LEFT + 4, top, _HEIGHT)
    for key, name, colour, line in (("loss", "training", GREY, "--"), ("validation_loss", "validation", INK, "-")):
        if key in numbers:
            losses = np.array(numbers[key], float)
            axes.plot(losses, color=colour, linestyle=line, marker=".", markersize=2.5, label=name)
    axes.set(xlabel="epoch", ylabel="loss")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.4g}"))
    axes.legend(loc="best")
    return figure
