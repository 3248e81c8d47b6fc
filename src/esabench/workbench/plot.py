"""One run over any span: telemetry, labels, scores, threshold and alarms."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from esabench.data.alarms import Alarms
from esabench.data.resample import Grid
from esabench.dataset.dataset import Dataset
from esabench.dataset.suspect_channels import Causes
from esabench.errors import require_known
from esabench.intervals import Intervals

_INK, _ALARM = "#16324f", "#d9730d"
_LABELS = {1: ("anomaly", "#d1343a"), 2: ("rare event", "#2a78c2"), 3: ("gap", "#9aa5b1"), 4: ("invalid", "#9aa5b1")}
_SCORE_COLOURS = ("#16324f", "#2e8b57", "#8e44ad", "#b8860b")
_BUCKETS, _MOST_CHANNELS = 1500, 4
_TYPE = 8  # Points.


@dataclass(frozen=True, eq=False)
class PlottedRun:
    title: str
    dataset: Dataset
    alarms: Alarms
    scores: np.ndarray | None
    levels: list[float]
    """The threshold's one level, or one for each target, or none."""


class _ShownFigure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Embed TrueType fonts in a PDF, since many journals refuse matplotlib's usual kind."""
        with rc_context({"pdf.fonttype": 42}):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot is in use."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=130)
        return image.getvalue()


def draw(scene: PlottedRun, start: int, end: int, channels: Sequence[str] | None, width: float) -> Figure:
    whole = scene.dataset.test
    shown = whole[pd.Timestamp(start - whole.grid.period + 1) : pd.Timestamp(end)]
    first = whole.grid.row_from(shown.grid.start)
    start, end = max(start, whole.grid.start), min(end, whole.grid.end + whole.grid.period)
    labels = scene.dataset.catalog.labels
    labels = labels[(labels["end"] >= start) & (labels["start"] <= end)]
    names = list(channels or _telling_channels(scene, labels, start, end))
    for name in names:
        require_known("channel", name, whole.columns)

    heights = [1.0] * (len(names) + (scene.scores is not None)) + [0.3]
    figure = _ShownFigure(figsize=(width, sum(heights) + 1.1), layout="constrained")
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    legend: dict[str, Artist] = {}
    for panel, name in zip(panels, names):
        _steps(panel, shown.grid, shown.column(name), _INK)
        legend |= _shade(panel, labels[labels["channel"] == name])
        _bars(panel, scene.alarms.on(name), start, end, height=0.06)
        panel.set_ylabel(name, fontsize=_TYPE, parse_math=False)
    if scene.scores is not None:
        legend |= _draw_scores(panels[-2], scene, shown.grid, scene.scores[first : first + len(shown)], names)
    legend |= _shade(panels[-1], labels[labels["channel"].isin(scene.dataset.scored)].drop_duplicates(["start", "end"]))
    _bars(panels[-1], scene.alarms.only(scene.dataset.scored).union, start, end, height=0.6)
    legend["alarm"] = Patch(color=_ALARM)
    _finish(figure, panels, scene.title, legend, start, end)
    return figure


def _telling_channels(scene: PlottedRun, labels: pd.DataFrame, start: int, end: int) -> list[str]:
    """Return a few of the channels that are labelled or alarmed in the span, or else of all; those at fault first."""
    scored, causes = scene.dataset.scored, Causes(scene.dataset.test, scene.alarms, None)
    involved = {*labels["channel"], *causes.alarmed(scored, start, end)}
    names = [name for name in scored if name in involved] or scored
    return names if len(names) <= _MOST_CHANNELS else causes.in_order(names, start, end)[:_MOST_CHANNELS]


def _days(instants: object) -> np.ndarray:
    """Return nanoseconds as matplotlib's dates."""
    return np.asarray(date2num(np.asarray(instants, np.int64).view("datetime64[ns]")))


def _steps(panel: Axes, grid: Grid, values: np.ndarray, colour: str) -> Artist:
    """Draw values as they are held. Many rows to a step show as their lowest and highest, so that no spike is lost."""
    cuts = np.unique(np.arange(_BUCKETS) * len(values) // _BUCKETS)
    edges = _days(grid.times(np.append(cuts, len(values))))
    low, high = (np.append(each, each[-1]) for each in (np.fmin.reduceat(values, cuts), np.fmax.reduceat(values, cuts)))
    if len(cuts) < len(values):
        panel.fill_between(edges, low, high, step="post", color=colour, linewidth=0.4)
    (line,) = panel.step(edges, high, where="post", color=colour, linewidth=0.7)
    return line


def _shade(panel: Axes, labels: pd.DataFrame) -> dict[str, Artist]:
    """Draw labels at their true times, with an outline that keeps a short one visible. Return their legend."""
    legend: dict[str, Artist] = {}
    for code, rows in labels.groupby("code"):
        name, colour = _LABELS[code]
        starts, ends = _days(rows["start"]), _days(rows["end"])
        spans = list(zip(starts, ends - starts))
        panel.broken_barh(spans, (0, 1), transform=panel.get_xaxis_transform(), color=colour, alpha=0.25, linewidth=1)
        legend[name] = Patch(color=colour, alpha=0.25)
    return legend


def _bars(panel: Axes, alarms: Intervals, start: int, end: int, height: float) -> None:
    inside = alarms.clip(start, end)
    merged = Intervals.of(inside.starts, inside.ends, gap=(end - start) // (4 * _BUCKETS))  # Finer than any print.
    starts, ends = _days(merged.starts), _days(merged.ends)
    spans = list(zip(starts, ends - starts))
    panel.broken_barh(spans, (0, height), transform=panel.get_xaxis_transform(), color=_ALARM, linewidth=1.2)


def _draw_scores(panel: Axes, scene: PlottedRun, grid: Grid, scores: np.ndarray, names: list[str]) -> dict[str, Artist]:
    """Draw the shown targets' scores, or the one score of each row, and the levels. Return their legend."""
    legend: dict[str, Artist] = {}
    targets, levels = scene.dataset.targets, scene.levels
    if scores.ndim == 1:
        _steps(panel, grid, scores, _INK)
    else:
        for number, name in enumerate(name for name in names if name in targets):
            colour = _SCORE_COLOURS[number % len(_SCORE_COLOURS)]
            legend[f"score of {name}"] = _steps(panel, grid, scores[:, targets.index(name)], colour)
            if len(levels) > 1:
                legend["threshold"] = panel.axhline(levels[targets.index(name)], color=colour, ls="--", linewidth=0.8)
    if len(levels) == 1:
        legend["threshold"] = panel.axhline(levels[0], color="black", ls="--", linewidth=0.8)
    panel.set_ylabel("score", fontsize=_TYPE)
    return legend


def _finish(figure: Figure, panels: np.ndarray, title: str, legend: dict[str, Artist], start: int, end: int) -> None:
    width = figure.get_figwidth()
    locator = AutoDateLocator(minticks=2, maxticks=max(round(width), 5))
    panels[-1].xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=False))
    panels[-1].set(xlim=_days([start, end]), yticks=[])
    panels[-1].set_ylabel("alarms", fontsize=_TYPE, rotation=0, ha="right", va="center")
    panels[-1].set_xlabel(f"time (UTC), from {pd.Timestamp(start):%Y-%m-%d}", fontsize=_TYPE)
    for panel in panels:
        panel.tick_params(labelsize=_TYPE - 1)
        panel.yaxis.get_offset_text().set_fontsize(_TYPE - 1)
    panels[0].set_title(textwrap.fill(title, round(13 * width)), fontsize=_TYPE, loc="left", parse_math=False)
    columns = max(int(width / 1.4), 1)
    box = figure.legend(
        legend.values(), legend, loc="outside lower center", ncols=columns, fontsize=_TYPE - 1, frameon=False
    )
    for text in box.get_texts():
        text.set_parse_math(False)
