"""The numbers behind a standing's figures, small enough to travel in the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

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
    ends = event_intervals(entry)
    history = run.table("history") if "history.parquet" in run.record["files"] else pd.DataFrame()
    return {
        "label": entry.label,
        "chance": entry.is_chance,
        "f": [entry.metrics["event_f"], ends["event_f_low"], ends["event_f_high"]],
        "density": _rounded(timeline["alarmed"]),
        "detected": run.table("events")["detected"].astype(int).tolist(),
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
                "alarmed": np.ceil(view["alarmed"] * 9).astype(int).tolist(),
                "score": _quantized(view["score"]),
            }
    return list(views.values())


def _telemetry(view: dict[str, Any]) -> Figures:
    """Return the times and the channels of one row of a run's views."""
    times = _milliseconds(view["times"])
    channels = [
        {"name": name, "band": _quantized(np.concatenate([low, high])), "code": code.tolist()}
        for name, low, high, code in zip(view["channels"], view["low"], view["high"], view["code"])
    ]
    span = _milliseconds([view["start"], view["end"]])
    return {
        "name": view["name"],
        "span": span,
        "first": times[0],
        "steps": np.diff(times).tolist(),
        "channels": channels,
    }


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
