"""The numbers behind a standing's figures, small enough to travel in the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from esabench.intervals import Intervals
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.rankings import event_intervals

MOST_DETECTORS = 20
_LEVELS = 250

Figures = dict[str, Any]
"""JSON for the page's script."""


def overview(standing: Standing) -> Figures:
    """Return the numbers for the ranking, the timeline and the training curves."""
    entries = standing.finished[:MOST_DETECTORS]
    if not entries:
        return {"detectors": [], "events": []}
    timelines = [entry.runs[0].table("views", kind="timeline").iloc[0] for entry in entries]
    events = entries[0].runs[0].table("events")
    return {
        "times": _milliseconds(timelines[0]["times"]),
        "events": [
            {"name": name, "category": category, "start": start, "end": end}
            for name, category, start, end in zip(
                events["event"], events["category"], _milliseconds(events["start"]), _milliseconds(events["end"])
            )
        ],
        "detectors": [_detector(entry, timeline) for entry, timeline in zip(entries, timelines)],
    }


def _detector(entry: Entry, timeline: pd.Series) -> Figures:
    """Return one detector's part of the overview."""
    run = entry.runs[0]
    ends, events = event_intervals(entry), run.table("events")
    history = run.table("history") if "history.parquet" in run.record["files"] else pd.DataFrame()
    return {
        "label": entry.label,
        "chance": entry.is_chance,
        "f": [entry.metrics["event_f"], ends["event_f_low"], ends["event_f_high"]],
        "density": _rounded(timeline["alarmed"]),
        "detected": events["detected"].astype(int).tolist(),
        "missedByGrid": events.get("missed_by_grid", events["detected"] & False).astype(int).tolist(),
        "history": {name: _rounded(history[name]) for name in ("loss", "validation_loss") if name in history},
    }


def close_ups(standing: Standing) -> list[Figures]:
    """Return each event with every detector's response, and each detector's longest false alarms with its own."""
    views: dict[tuple[str, str, int], Figures] = {}
    for position, entry in enumerate(standing.finished[:MOST_DETECTORS]):
        for view in entry.runs[0].table("views").iloc[1:].to_dict("records"):
            is_event = view["kind"] == "event"
            if not is_event and entry.is_chance:
                continue
            owner = -1 if is_event else position  # All detectors share an event's view.
            key = (view["kind"], view["name"], owner)
            if key not in views:
                views[key] = _telemetry(view) | {"owner": owner, "responses": {}}
            views[key]["responses"][position] = {
                "alarms": _alarms(view),
                "score": _quantized(view["score"]),
                "level": None if pd.isna(view.get("level")) else view["level"],
                "isExcess": bool(view.get("level_is_subtracted")),
                "byGrid": bool(view.get("by_grid")),
            }
    return list(views.values())


def _telemetry(view: dict[str, Any]) -> Figures:
    """Return the times and the channels of one row of a run's views."""
    times = _milliseconds(view["times"])
    channels = [
        {"name": name, "band": _quantized(np.concatenate([low, high])), "labels": _labels(view, position)}
        for position, (name, low, high) in enumerate(zip(view["channels"], view["low"], view["high"]))
    ]
    span = _milliseconds([view["start"], view["end"]])
    return {
        "name": view["name"],
        "span": span,
        "first": times[0],
        "steps": np.diff(times).tolist(),
        "channels": channels,
    }


def _labels(view: dict[str, Any], channel: int) -> list[list[int]]:
    """Return the start, end and code of each label. A run of esabench 0.1 knows only the buckets that they touch."""
    if "labels" in view:
        rows = np.reshape(view["labels"][channel], (-1, 3)).astype(np.int64)
        return [[start // 10**6, end // 10**6, code] for start, end, code in rows.tolist()]
    codes = view["code"][channel]
    return [[*span, int(code)] for code in np.unique(codes[codes > 0]) for span in _spans(view, codes == code)]


def _alarms(view: dict[str, Any]) -> list[list[int]]:
    """Return the start and end of each alarm, likewise."""
    if "alarms" in view:
        return list((np.reshape(view["alarms"], (-1, 2)).astype(np.int64) // 10**6).tolist())
    return _spans(view, view["alarmed"] > 0)


def _spans(view: dict[str, Any], is_marked: np.ndarray) -> list[list[int]]:
    """Return the start and end of each run of marked buckets."""
    times, runs = _milliseconds(view["times"]), Intervals.from_flags(is_marked)
    return [[times[first], times[stop]] for first, stop in zip(runs.starts, runs.ends)]


def _milliseconds(times: np.ndarray | pd.Series | Sequence[pd.Timestamp]) -> list[int]:
    """Return the times as milliseconds since 1970."""
    return list((pd.DatetimeIndex(times).as_unit("ns").asi8 // 10**6).tolist())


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
