"""The numbers behind the report's figures, small enough to travel in the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from esabench.metrics.registry import METRICS
from esabench.ranking.leaderboard import Leaderboard
from esabench.ranking.standings import Entry, Standing
from esabench.ranking.statistics import SIGNIFICANCE, Difference, holm, interval_in_ranking, mean_ranks, representatives
from esabench.report.figures.over_time import over_time
from esabench.store.migrate import upgrade_view

_LEVELS = 250
_ZERO_TO_ONE = [-0.02, 1.02]
_BUCKETS_AROUND_A_GRID_EFFECT = 12

Figures = dict[str, Any]
"""JSON, which the page's script and the figures' files both draw."""


def overview(standing: Standing) -> Figures:
    """Return the numbers for the ranking, the timeline and the training curves."""
    entries = representatives(standing.finished)
    if not entries:
        return {"detectors": [], "events": []}
    timelines = [entry.runs[0].table("views", kind="timeline").iloc[0] for entry in entries]
    events = entries[0].runs[0].table("events")
    return {
        "score": f"event F{standing.beta:g}",
        "axis": _axis(standing, entries),
        "training": _training(entries),
        "overTime": over_time(standing, entries),
        "times": _milliseconds(timelines[0]["times"]),
        "events": [
            {"name": name, "category": category, "start": start, "end": end}
            for name, category, start, end in zip(
                events["event"], events["category"], _milliseconds(events["start"]), _milliseconds(events["end"])
            )
        ],
        "detectors": [_detector(standing, entry, timeline) for entry, timeline in zip(entries, timelines)],
    }


def _axis(standing: Standing, entries: Sequence[Entry]) -> Figures:
    """Return the title and the range of the axis along which the entries' scores lie."""
    objective, level = standing.objective, f"{100 * standing.bootstrap.level:g}%"
    if objective.name == "event_f":
        return {"title": f"event F{standing.beta:g}, with its {level} interval", "range": _ZERO_TO_ONE}
    title = objective.title
    if any(len(set(entry.values(objective.name))) > 1 for entry in entries):
        title += f", with its {level} interval over seeds"
    return {"title": title, "range": _ZERO_TO_ONE if objective.name in METRICS else None}


def _score(standing: Standing, entry: Entry) -> list[float | None]:
    """Return an entry's value of the ranking's metric, and the ends of its interval."""
    value = entry.metrics.get(standing.objective.name)
    low, high = interval_in_ranking(standing, standing.objective.name, entry)
    return [value] * 3 if low is None else [value, low, high]


def _detector(standing: Standing, entry: Entry, timeline: pd.Series) -> Figures:
    """Return one detector's part of the overview."""
    events = entry.runs[0].table("events")
    return {
        "label": entry.label,
        "chance": entry.is_chance,
        "f": _score(standing, entry),
        "density": _rounded(timeline["alarmed"]),
        "detected": events["detected"].astype(int).tolist(),
        "missedByGrid": events.get("missed_by_grid", events["detected"] & False).astype(int).tolist(),
    }


def _training(entries: Sequence[Entry]) -> list[Figures]:
    """Return each network's losses, with the `labels` of the entries that share it and differ in their thresholds."""
    sharing: dict[str, Figures] = {}
    for entry in entries:
        run = entry.runs[0]
        history = run.table("history") if "history.parquet" in run.record.files else pd.DataFrame()
        losses = {name: _rounded(history[name]) for name in ("loss", "validation_loss") if name in history}
        if losses.get("loss"):
            sharing.setdefault(repr(losses), {**losses, "labels": []})["labels"].append(entry.label)
    return list(sharing.values())


def rank_diagram(board: Leaderboard, differences: Sequence[Difference]) -> Figures | None:
    """Return the critical-difference diagram (Demšar, JMLR 2006) of the entries in `differences`, if there are any.

    It has their `labels`, their mean `ranks` among all `rivals`, and the `cliques` that its bars join.
    """
    ranks = {each.label: rank for each, rank in mean_ranks(board).items()}
    pairs = [{each.first, each.second} for each in differences]
    labels = sorted((label for label in ranks if any(label in pair for pair in pairs)), key=lambda label: ranks[label])
    if not labels:
        return None
    differing = [pair for pair, p in zip(pairs, holm([each.p for each in differences])) if p < SIGNIFICANCE]
    cliques = _cliques(labels, differing)
    axis = f"mean rank by {board.rank_by.title}" if board.rank_by else "mean rank"
    numbers = {"labels": labels, "ranks": [ranks[label] for label in labels], "rivals": len(ranks), "cliques": cliques}
    return numbers | {"axis": f"{axis}; lower is better"}


def _cliques(labels: Sequence[str], differing: Sequence[set[str]]) -> list[tuple[int, int]]:
    """Return the first and last position of each longest stretch of labels that holds no differing pair."""
    found: list[tuple[int, int]] = []
    for first in range(len(labels)):
        last = first
        while last + 1 < len(labels) and not any(pair.issubset(labels[first : last + 2]) for pair in differing):
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def close_ups(standing: Standing) -> list[Figures]:
    """Return each event with every detector's response, and each detector's longest false alarms with its own.

    `owner` is the position of a false alarm's detector, and -1 for an event. `responses` are by those positions.
    """
    events: dict[str, Figures] = {}
    false_alarms = []
    for position, entry in enumerate(representatives(standing.finished)):
        outcomes = entry.runs[0].table("events")
        categories = dict(zip(outcomes["event"], outcomes["category"]))
        found = set(outcomes["event"][outcomes["detected"]])
        for view in map(upgrade_view, entry.runs[0].table("views").iloc[1:].to_dict("records")):
            name, by_grid = view["name"], bool(view["by_grid"])
            if view["kind"] == "event":
                if name not in events:
                    events[name] = _telemetry(view, f"{name}, {categories[name]}", owner=-1)
                shown = events[name]
                verdict = "missed only by the grid" if by_grid else "missed"
                shown["responses"][position] = _response(view, "found" if name in found else verdict)
            elif entry.is_chance:
                continue
            else:
                shown = _telemetry(view, f"{entry.label}, false alarm {name}", owner=position)
                shown["responses"][position] = _response(view, "false only by the grid" if by_grid else "false alarm")
                false_alarms.append(shown)
            if by_grid:
                shown["range"] = _close_range(view)
    return [*events.values(), *false_alarms]


def _response(view: dict[str, Any], verdict: str) -> Figures:
    return {
        "verdict": verdict,
        "alarms": (np.reshape(view["alarms"], (-1, 2)).astype(np.int64) // 10**6).tolist(),
        "score": _quantized(view["score"]),
        "level": None if pd.isna(view["level"]) else view["level"],
        "isExcess": bool(view["level_is_subtracted"]),
    }


def _telemetry(view: dict[str, Any], title: str, owner: int) -> Figures:
    """Return the times and the channels of one row of a run's views, as yet without responses."""
    times = _milliseconds(view["times"])
    channels = [
        {"name": name, "band": _quantized(np.concatenate([low, high])), "labels": _labels(view, position)}
        for position, (name, low, high) in enumerate(zip(view["channels"], view["low"], view["high"]))
    ]
    return {
        "name": view["name"],
        "title": f"{title}, {view['start']:%Y-%m-%d %H:%M}",
        "owner": owner,
        "first": times[0],
        "steps": np.diff(times).tolist(),
        "range": [times[0], times[-1]],
        "channels": channels,
        "responses": {},
    }


def _close_range(view: dict[str, Any]) -> list[int]:
    """Return a span so short that the gap between a label and the next row can be seen."""
    times = _milliseconds(view["times"])
    first, last = np.searchsorted(times, [view[end].value // 10**6 for end in ("start", "end")])
    around = _BUCKETS_AROUND_A_GRID_EFFECT
    return [times[max(first - around, 0)], times[min(last + around, len(times) - 1)]]


def _labels(view: dict[str, Any], channel: int) -> list[list[int]]:
    """Return the start, end and code of each label."""
    rows = np.reshape(view["labels"][channel], (-1, 3)).astype(np.int64)
    return [[start // 10**6, end // 10**6, code] for start, end, code in rows.tolist()]


def _milliseconds(times: np.ndarray | pd.Series) -> list[int]:
    """Return the times as milliseconds since 1970."""
    return list((np.asarray(times, "datetime64[ns]").astype(np.int64) // 10**6).tolist())


def _rounded(values: np.ndarray | pd.Series) -> list[float | None]:
    """Return the values to four significant digits, with None for any that is not finite."""
    return [float(f"{value:.4g}") if np.isfinite(value) else None for value in np.asarray(values, float)]


def _quantized(values: np.ndarray | None) -> Figures | None:
    """Return the values as `low + step * level`, which is finer than a figure's pixels; None if none is finite.

    The level -1 stands for NaN.
    """
    if values is None:
        return None
    finite = values[np.isfinite(values)]
    if not len(finite):
        return None
    low, high = float(finite.min()), float(finite.max())
    step = high / _LEVELS - low / _LEVELS
    if step == 0:
        step = 1.0
    levels = np.rint(values.astype(float).clip(low, high) / step - low / step)
    return {"low": low, "step": step, "levels": np.nan_to_num(levels, nan=-1).astype(int).tolist()}
