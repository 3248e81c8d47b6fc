"""Tables that look inside the detectors' results: by kind of event, by channel, and by stage."""

import pandas as pd

from esabench.console import duration
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.sheet import UNDEFINED, Sheet, count, number

_STAGES = ("resample", "fit", "score_training", "score", "threshold", "post", "evaluate")


def _side_by_side(entries: list[Entry], table: str, keys: list[str], value: str) -> tuple[list[str], list[list[str]]]:
    """A column for each entry, holding the mean over its seeds."""
    columns = [
        pd.concat([run.table(table).set_index(keys)[value] for run in e.runs], axis=1).mean(axis=1) for e in entries
    ]
    rows = [[*map(str, key), *map(number, row)] for key, *row in pd.concat(columns, axis=1).itertuples()]
    return [*keys, *(entry.label for entry in entries)], rows


def breakdown_sheet(standing: Standing) -> Sheet:
    entries = [entry for _, entry in standing.ranking] or standing.chance
    notes = ["Dimensionality, locality and length are derived for the scored channels."]
    return Sheet(
        "Recall by kind of event", *_side_by_side(entries, "breakdown", ["by", "kind", "events"], "recall"), notes
    )


def channel_sheet(standing: Standing) -> Sheet:
    entries = [entry for _, entry in standing.ranking] or standing.chance
    notes = ["Against each channel's own labels. For a detector that names no channel, all its alarms count on each."]
    return Sheet("Event F by channel", *_side_by_side(entries, "channels", ["channel", "events"], "event_f"), notes)


def delay(seconds: float | None) -> str:
    return UNDEFINED if seconds is None else "-" * (seconds < 0) + duration(abs(seconds))


def operations_sheet(standing: Standing) -> Sheet:
    rows = [
        [
            entry.label,
            count(entry.metrics["false_alarms_per_30_days"]),
            delay(entry.metrics["median_delay_seconds"]),
            delay(entry.runs[0].record.get("post_delay_seconds")),
        ]
        for entry in standing.finished
    ]
    notes = ["The delay runs from an event's start to its first alarm's, over the events found."]
    return Sheet(
        "In operation", ["detector", "false alarms per 30 days", "median delay", "post-processing delay"], rows, notes
    )


def cost_sheet(standing: Standing) -> Sheet:
    records = {entry.label: entry.runs[0].record for entry in standing.finished}
    stages = [stage for stage in _STAGES if any(stage in record["stages"] for record in records.values())]
    rows = []
    for label, record in records.items():
        own = record["stages"]
        peak = max(stage["peak_memory"] or 0 for stage in own.values())
        seconds = [number(float(own[stage]["seconds"]), 1) if stage in own else UNDEFINED for stage in stages]
        rows.append([label, record.get("device", UNDEFINED), *seconds, number(peak / 1e9 or None, 2)])
    header = ["detector", "device", *(f"{stage.replace('_', ' ')} (s)" for stage in stages), "peak memory (GB)"]
    notes = ["A stage that detectors share shows the time that it took once. Memory is the process's anonymous memory."]
    return Sheet("Time and memory", header, rows, notes)
