"""Figures of a ranking: event F with its intervals, and the critical-difference diagram."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from esabench.report.figures.drawing.canvas import GREY, INK, TOP, Rows, new_figure, panel
from esabench.report.figures.series import Figures

_BELOW, _BAR_GAP = 26, 4


def intervals(numbers: Figures) -> Figure:
    rows = Rows([row["label"] for row in numbers["rows"]])
    figure = new_figure(TOP + rows.height + _BELOW)
    axes = panel(figure, rows.width, TOP, rows.height)
    scores, lows, highs = zip(*(row["f"] for row in numbers["rows"]))
    colours = [GREY if row["chance"] else INK for row in numbers["rows"]]
    axes.hlines(rows.middles, lows, highs, colors=colours)
    axes.scatter(scores, rows.middles, s=10, c=colours, zorder=3, clip_on=False)
    rows.label(axes)
    axes.set_xlim(-0.02, 1.02)
    axes.set_xlabel(f"{numbers['score']}, with its {100 * numbers['level']:g}% interval")
    axes.grid(axis="x", color="#e3e8ed", linewidth=0.5)
    axes.set_axisbelow(True)
    return figure


def critical_difference(numbers: Figures) -> Figure:
    """The worst entry's name comes first, so that no line crosses another."""
    ranks, bars = numbers["ranks"], numbers["cliques"]
    rows = Rows([f"{label} ({rank:.2f})" for label, rank in zip(numbers["labels"], ranks)][::-1])
    above_rows = _BAR_GAP * (len(bars) + 1)
    figure = new_figure(TOP + _BELOW + above_rows + rows.height)
    axes = panel(figure, 8, TOP + _BELOW - 2, above_rows + rows.height, right=rows.width)
    margin = 0.03 * (numbers["rivals"] - 1)
    end = numbers["rivals"] + margin
    for rank, middle in zip(ranks[::-1], rows.middles):
        axes.plot([rank, rank, end], [-above_rows, middle, middle], color=GREY, linewidth=0.7)
    for position, (first, last) in enumerate(bars, 1):
        ends = [ranks[first] - margin / 2, ranks[last] + margin / 2]
        axes.plot(ends, [_BAR_GAP * position - above_rows] * 2, color=INK, linewidth=2, solid_capstyle="butt")
    axes.yaxis.tick_right()
    rows.label(axes)
    axes.set(xlim=(1 - margin, end), ylim=(rows.height, -above_rows), xlabel="mean rank; lower is better")
    axes.xaxis.set(ticks_position="top", label_position="top", major_locator=MaxNLocator(7, integer=True))
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure
