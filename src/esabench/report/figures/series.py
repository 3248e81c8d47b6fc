"""The numbers behind the report's figures, small enough to travel in the page."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from esabench.metrics.registry import METRICS
from esabench.ranking.leaderboard import Leaderboard
from esabench.ranking.standings import Entry, Standing
from esabench.ranking.statistics import interval_in_ranking, mean_ranks, representatives
from esabench.ranking.verdicts import every_pair
from esabench.report.clock import Clock
from esabench.report.figures.outcomes import EntryOutcome
from esabench.report.figures.over_time import over_time

_ZERO_TO_ONE = [-0.02, 1.02]

Figures = dict[str, Any]
"""JSON, which the page's script and the figures' files both draw."""


def overview(standing: Standing) -> Figures:
    """Return the numbers for the ranking, the timeline and the training curves."""
    entries, clock = representatives(standing.finished), Clock.of(standing.runs[0])
    numbers = timeline([EntryOutcome.of(entry) for entry in entries], clock)
    if not entries:
        return numbers
    for detector, entry in zip(numbers["detectors"], entries):
        detector["f"] = _score(standing, entry)
    return numbers | {
        "score": f"event F{standing.beta:g}",
        "axis": _axis(standing, entries),
        "training": _training(entries),
        "overTime": over_time(standing, entries, clock),
    }


def timeline(outcomes: Sequence[EntryOutcome], clock: Clock) -> Figures:
    """Return the events, and where each entry alarms. Times are the clock's positions."""
    if not outcomes:
        return {"detectors": [], "events": []}
    events = []
    for event in outcomes[0].events:
        start, end = clock.positions([event["start"], event["end"]]).tolist()
        events.append({"name": event["event"], "category": event["category"], "start": start, "end": end})
    detectors = [
        {
            "label": outcome.label,
            "chance": bool(outcome.run.record.chance),
            "density": _rounded(outcome.views[0]["alarmed"]),
            "detected": [int(event["detected"]) for event in outcome.events],
            "missedByGrid": [int(event.get("missed_by_grid", False)) for event in outcome.events],
        }
        for outcome in outcomes
    ]
    times = clock.positions(outcomes[0].views[0]["times"]).tolist()
    return {"inRows": clock.in_rows, "times": times, "events": events, "detectors": detectors}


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


def rank_diagram(board: Leaderboard) -> Figures | None:
    """Return the critical-difference diagram (Demšar, JMLR 2006) of the entries in `every_pair`, if there are any.

    It has their `labels`, their mean `ranks` among all `rivals`, and the `cliques` that its bars join.
    """
    ranks = {each.label: rank for each, rank in mean_ranks(board).items()}
    pairs = [{each.difference.first, each.difference.second} for each in every_pair(board)]
    labels = sorted((label for label in ranks if any(label in pair for pair in pairs)), key=lambda label: ranks[label])
    if not labels:
        return None
    differing = [pair for pair, verdict in zip(pairs, every_pair(board)) if verdict.by_test]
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


def _rounded(values: np.ndarray | pd.Series) -> list[float | None]:
    """Return the values to four significant digits, with None for any that is not finite."""
    return [float(f"{value:.4g}") if math.isfinite(value) else None for value in np.asarray(values, float).tolist()]
