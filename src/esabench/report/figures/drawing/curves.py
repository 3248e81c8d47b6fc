"""Figures of lines: event F by phase, and a network's losses by epoch."""

import itertools

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from esabench.report.figures.drawing.canvas import GREY, INK, TOP, height_of, new_figure, panel, place, wrapped
from esabench.report.figures.series import Figures

_LEFT, _HEIGHT, _BELOW = 40, 105, 26
_MARKERS = "osD^v<>"  # Seven markers and ten colours tell 70 detectors apart, and some in black and white.


def phases(numbers: Figures) -> Figure:
    labels = [wrapped(row["label"]) for row in numbers["rows"]]
    half = (len(labels) + 1) // 2
    legend_height = max(sum(height_of(label) + 1.5 for label in column) for column in (labels[:half], labels[half:]))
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
