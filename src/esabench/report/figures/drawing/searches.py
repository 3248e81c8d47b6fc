"""The figures of a search: the best value by trial, each setting's importance, and the values along one setting."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from esabench.report.figures.drawing.canvas import ALARM, GREY, INK, TOP, Rows, new_figure, panel, printable, wrapped
from esabench.report.figures.series import Figures

_LEFT, _HEIGHT, _BELOW, _LEGEND = 40, 105, 34, 10  # In points.


def best_by_trial(numbers: Figures) -> Figure:
    figure, axes = _trials(numbers, np.array(numbers["x"]), "trial")
    values = np.where(numbers["pruned"], np.nan, numbers["y"])
    best = (np.fmax if numbers["higher"] else np.fmin).accumulate(values)
    axes.step(numbers["x"], best, where="post", color=ALARM, label="best so far", zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return _with_legend(figure, axes)


def setting_slice(numbers: Figures) -> Figure:
    allowed = numbers["allowed"]
    if isinstance(allowed, list):
        figure, axes = _trials(numbers, np.array([allowed.index(value) for value in numbers["x"]]), numbers["name"])
        axes.set_xticks(range(len(allowed)), [wrapped(str(each), 50 // len(allowed) + 1) for each in allowed])
        axes.set_xlim(-0.5, len(allowed) - 0.5)
    else:
        figure, axes = _trials(numbers, np.array(numbers["x"]), numbers["name"])
        if allowed.get("log"):  # The usual labels are formulas, which these figures do not parse.
            axes.set_xscale("log")
            steps = (1,) if max(numbers["x"]) > 100 * min(numbers["x"]) else (1, 2, 5)
            axes.xaxis.set_major_locator(LogLocator(subs=steps))
            axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    return _with_legend(figure, axes)


def importance(numbers: Figures) -> Figure:
    rows = Rows(numbers["names"], gap=5)
    figure = new_figure(TOP + rows.height + _BELOW - 8)
    axes = panel(figure, rows.width, TOP, rows.height)
    axes.barh(rows.middles, numbers["shares"], 7, color=INK)
    rows.label(axes)
    axes.set(xlim=(0, 1), xlabel="importance")
    return figure


def _trials(numbers: Figures, x: np.ndarray, name: str) -> tuple[Figure, Axes]:
    """Draw a dot for each complete trial, and a cross for each pruned one at the value that it had then."""
    figure = new_figure(TOP + _LEGEND + _HEIGHT + _BELOW)
    axes = panel(figure, _LEFT, TOP + _LEGEND, _HEIGHT)
    y, is_pruned = np.array(numbers["y"]), np.array(numbers["pruned"], bool)
    axes.plot(x[~is_pruned], y[~is_pruned], "o", color=INK, markersize=2.5, label="complete")
    if is_pruned.any():
        axes.plot(x[is_pruned], y[is_pruned], "x", color=GREY, markersize=3, markeredgewidth=0.7, label="pruned")
    axes.set(xlabel=printable(name), ylabel=printable(numbers["score"]))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:.4g}"))
    return figure, axes


def _with_legend(figure: Figure, axes: Axes) -> Figure:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1.02), ncols=3)
    return figure
