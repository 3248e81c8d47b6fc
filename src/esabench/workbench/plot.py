"""The close-up of one run, over any span."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from esabench.config.composing import Config
from esabench.data.alarms import Alarms
from esabench.dataset.dataset import Dataset
from esabench.dataset.suspect_channels import SuspectChannels
from esabench.errors import require_known
from esabench.intervals import Intervals
from esabench.report.clock import Clock
from esabench.report.figures.drawing.canvas import (
    ALARM,
    INK,
    LINE,
    POINTS_IN_AN_INCH,
    STYLE,
    TimeAxis,
    printable,
    width_of,
)
from esabench.report.figures.drawing.close_up import LABEL_COLOURS, CloseUp, Panel, Trace, draw_close_up
from esabench.thresholds.dynamic import Dynamic, DynamicLevels

_LABEL_NAMES = {1: "anomaly", 2: "rare event", 3: "gap", 4: "invalid"}
_SCORE_COLOURS = (INK, "#2e8b57", "#8e44ad", "#b8860b")
_BUCKETS, _MOST_CHANNELS = 1500, 4


@dataclass(frozen=True, eq=False)
class PlottedRun:
    title: str
    dataset: Dataset
    alarms: Alarms
    scores: np.ndarray | None
    levels: list[float]
    """The threshold's one level, or one for each target, or none."""
    dynamic: Dynamic | None
    """The threshold, if it is Telemanom's and judged all scores in one pass."""
    clock: Clock


def dynamic_threshold_of(config: Config) -> Dynamic | None:
    """Return a run's threshold if it is Telemanom's, which needs no fitting. With refits, each made its own pass."""
    settings = dict(config["detector"].get("threshold") or {})
    is_dynamic = settings.pop("_target_", None) in (
        "esabench.thresholds.Dynamic",
        "esabench.thresholds.dynamic.Dynamic",
    )
    return Dynamic(**settings) if is_dynamic and not config.get("refit_every") else None


def draw(run: PlottedRun, start: int, end: int, channels: Sequence[str] | None, width: float) -> Figure:
    """Return the close-up from `start` to `end`, which are in nanoseconds. `width` is in inches."""
    test, scored, labels = run.dataset.test, run.dataset.scored, run.dataset.catalog.labels
    shown = test[pd.Timestamp(start - test.grid.period + 1) : pd.Timestamp(end)]
    start, end = max(start, test.grid.start), min(end, test.grid.end + test.grid.period)
    labels = labels[(labels["end"] >= start) & (labels["start"] <= end)]
    cuts = np.unique(np.arange(_BUCKETS) * len(shown) // _BUCKETS)
    first_row, positions = test.grid.row_from(shown.grid.start), run.clock.positions

    def trace(values: np.ndarray, colour: str = INK, threshold: float | None = None) -> Trace:
        return Trace(np.fmin.reduceat(values, cuts), np.fmax.reduceat(values, cuts), colour, threshold)

    def score_trace(column: int, colour: str) -> Trace:
        """Return the trace of one column of the scores, with its threshold."""
        assert run.scores is not None
        scores = run.scores.reshape(len(test), -1)[:, column]
        if not run.dynamic:
            level = run.levels[column % len(run.levels)] if run.levels else None
            return trace(scores[first_row:][: len(shown)], colour, level)
        comparison = DynamicLevels(run.dynamic, scores, test.column(run.dataset.targets[column]))
        smoothed, *levels = comparison.in_buckets(first_row + np.append(cuts, len(shown)))
        return Trace(smoothed, smoothed, colour, moving_levels=levels)

    def spans(alarms: Intervals) -> list[tuple[float, float]]:
        inside = alarms.clip(start, end)
        merged = Intervals.of(inside.starts, inside.ends, gap=(end - start) // (4 * _BUCKETS))  # Finer than any print.
        return list(zip(positions(merged.starts), positions(merged.ends)))

    def labels_on(names: Sequence[str]) -> list[tuple[float, float, int]]:
        own = labels[labels["channel"].isin(names)]
        return list(zip(positions(own["start"]), positions(own["end"]), own["code"]))

    names, panels = list(channels or _default_channels(run, labels, start, end)), []
    for name in names:
        require_known("channel", name, test.columns)
        panels.append(Panel(name, [trace(shown.column(name))], labels_on([name]), spans(run.alarms.on(name))))
    codes = sorted({code for _, _, code in labels_on([*names, *scored])})
    legend: dict[str, Artist] = {_LABEL_NAMES[code]: Patch(color=LABEL_COLOURS[code], alpha=0.25) for code in codes}

    if run.scores is not None:
        targets = run.dataset.targets
        if run.scores.ndim == 1:
            traces = [score_trace(0, INK)]
        else:
            traces = []
            for name, colour in zip([name for name in names if name in targets], cycle(_SCORE_COLOURS)):
                traces.append(score_trace(targets.index(name), colour))
                legend[f"score of {printable(name)}"] = Line2D([], [], color=colour)
        panels.append(Panel("smoothed score" if run.dynamic else "score", traces))
        if run.levels or run.dynamic:
            legend["threshold"] = Line2D([], [], color=INK, linestyle="--")
    legend["alarm"] = Patch(color=ALARM)

    edges = positions(shown.grid.times(np.append(cuts, len(shown))))
    row = {"label": "any", "verdict": "", "alarms": spans(run.alarms.only(scored).union)}
    view = CloseUp(
        run.title,
        TimeAxis(run.clock.in_rows),
        positions([start, end]).tolist(),
        edges,
        panels,
        [row],
        labels_on(scored),
    )
    return _with_legend(view, legend, width * POINTS_IN_AN_INCH)


def _default_channels(run: PlottedRun, labels: pd.DataFrame, start: int, end: int) -> list[str]:
    """Return up to four of the channels that are labelled or alarmed in the span; if none is, of all scored ones."""
    scored, suspects = run.dataset.scored, SuspectChannels(run.dataset.test, run.alarms, None)
    involved = {*labels["channel"], *suspects.alarmed(scored, start, end)}
    names = [name for name in scored if name in involved] or scored
    return names if len(names) <= _MOST_CHANNELS else suspects.in_order(names, start, end)[:_MOST_CHANNELS]


def _with_legend(view: CloseUp, legend: dict[str, Artist], width: float) -> Figure:
    """Draw the close-up above a legend. The panels share their time axis, so that they zoom together."""
    columns = max(int(width / (max(map(width_of, legend)) + 25)), 1)
    with rc_context(STYLE):
        figure = draw_close_up(view, width, footer=LINE * math.ceil(len(legend) / columns) + 4)
        figure.legend(legend.values(), legend, loc="lower center", ncols=columns, borderaxespad=0.4)
        *panels, strip = figure.axes
        if not view.time.in_rows:
            strip.set_xlabel(f"time (UTC), from {pd.Timestamp(view.span[0], unit='ms'):%Y-%m-%d}")
        strip.xaxis.get_offset_text().set_visible(False)
        for axes in panels:
            axes.sharex(strip)
            axes.xaxis.set_visible(False)
    return figure
