"""The numbers behind the close-ups, small enough to travel in the page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from esabench.report.clock import Clock
from esabench.report.figures.outcomes import EntryOutcome, Row
from esabench.report.figures.series import Figures

_LEVELS = 250
_BUCKETS_AROUND_A_GRID_EFFECT = 12
_CODES = {"Anomaly": 1, "Rare Event": 2}


def close_ups(outcomes: Sequence[EntryOutcome], clock: Clock) -> list[Figures]:
    """Return the whole span and each event with all entries' responses, and an entry's false alarms with its own.

    A close-up's `kind` is span, event or false_alarm. Its `responses` are by the entries' positions, and `owner` is the
    position of a false alarm's entry.
    """
    if not outcomes:
        return []
    events: dict[str, Figures] = {}
    false_alarms = []
    for position, outcome in enumerate(outcomes):
        by_name = {event["event"]: event for event in outcome.events}
        for view in outcome.views[1:]:
            name, by_grid = view["name"], bool(view["by_grid"])
            if view["kind"] == "event":
                if name not in events:
                    title = f"{name}, {by_name[name]['category']}, {clock.text(view['start'])}"
                    events[name] = _telemetry(view, "event", title, clock)
                shown = events[name]
                verdict = "found" if by_name[name]["detected"] else "missed only by the grid" if by_grid else "missed"
            elif outcome.run.record.chance:
                continue
            else:
                title = f"{outcome.label}, false alarm {name}, {clock.text(view['start'])}"
                shown = _telemetry(view, "false_alarm", title, clock) | {"owner": position}
                verdict = "false only by the grid" if by_grid else "false alarm"
                false_alarms.append(shown)
            shown["responses"][position] = _response(view, verdict, clock)
            if by_grid:
                shown["range"] = _close_range(view, clock)
    return [_whole_span(outcomes, clock), *events.values(), *false_alarms]


def _whole_span(outcomes: Sequence[EntryOutcome], clock: Clock) -> Figures:
    """Return the close-up of the whole test span. Runs of earlier releases hold no telemetry for it."""
    source = max(outcomes, key=lambda outcome: len(outcome.views[0]["channels"]))
    shown: Figures = _telemetry(source.views[0], "span", "The whole test span", clock) | {"name": "all"}
    if not shown["channels"]:
        labels = [
            [*clock.positions([event["start"], event["end"]]).tolist(), _CODES.get(event["category"], 3)]
            for event in source.events
        ]
        shown["channels"] = [{"name": "labels; these runs hold only events' telemetry", "band": None, "labels": labels}]
    for position, outcome in enumerate(outcomes):
        metrics = outcome.run.metrics
        verdict = f"{metrics['detected_events']:,} of {metrics['events']:,} found, {metrics['false_alarms']:,} false"
        shown["responses"][position] = _response(outcome.views[0], verdict, clock)
    return shown


def _response(view: Row, verdict: str, clock: Clock) -> Figures:
    """Return an entry's alarms and score. Its threshold is one `level`, or `movingLevels` by bucket, or unknown."""
    about = ", less its threshold" if view["level_is_subtracted"] else ""
    if pd.notna(view["score_channel"]):
        about = f": its smoothed error on {view['score_channel']}"
    moving = [_quantized(view[name]) for name in ("upper_level", "lower_level")]
    return {
        "verdict": verdict,
        "alarms": clock.positions(np.reshape(view["alarms"], (-1, 2)).astype(np.int64)).tolist(),
        "score": _quantized(view["score"]),
        "aboutScore": about,
        "level": None if pd.isna(view["level"]) else view["level"],
        "movingLevels": [levels for levels in moving if levels],
    }


def _telemetry(view: Row, kind: str, title: str, clock: Clock) -> Figures:
    """Return the times and the channels of one row of a run's views, as yet without responses."""
    times = clock.positions(view["times"]).tolist()
    channels = [
        {"name": name, "band": _quantized(np.concatenate([low, high])), "labels": _labels(labels, clock)}
        for name, low, high, labels in zip(view["channels"], view["low"], view["high"], view["labels"])
    ]
    return {
        "kind": kind,
        "name": view["name"],
        "title": title,
        "owner": None,
        "inRows": clock.in_rows,
        "subject": clock.positions([view["start"], view["end"]]).tolist(),
        "first": times[0],
        "steps": np.diff(times).tolist(),
        "range": [times[0], times[-1]],
        "channels": channels,
        "responses": {},
    }


def _close_range(view: Row, clock: Clock) -> list[float]:
    """Return a span so short that the gap between a label and the next row can be seen."""
    times = clock.positions(view["times"]).tolist()
    first, last = np.searchsorted(times, clock.positions([view["start"], view["end"]]))
    around = _BUCKETS_AROUND_A_GRID_EFFECT
    return [times[max(first - around, 0)], times[min(last + around, len(times) - 1)]]


def _labels(stored: Sequence[int], clock: Clock) -> list[list[float]]:
    """Return the start, end and code of each label."""
    rows = np.reshape(stored, (-1, 3)).astype(np.int64)
    return [[*span, code] for span, code in zip(clock.positions(rows[:, :2]).tolist(), rows[:, 2].tolist())]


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
