"""Tables that look inside the detectors' results: by kind of event, by channel, and by stage."""

import numpy as np
import pandas as pd

from esabench.console import duration
from esabench.ranking.standings import Standing
from esabench.report.tables.means import mean_count
from esabench.report.tables.sheet import COLUMN, UNDEFINED, Sheet, Valued, f_note, number, with_best, with_best_in_rows

_STAGES = ("resample", "fit", "score_training", "score", "threshold", "post", "evaluate")


def _side_by_side(standing: Standing, table: str, keys: list[str], value: str) -> tuple[list[str], list[list[str]]]:
    """Return a header and rows with a column for each entry, which holds the mean of `value` over its seeds.

    The entries are the ranked ones or, if there are none, the chance models.
    """
    entries = [entry for _, entry in standing.ranking]
    if not entries:
        entries = standing.chance
    cells = []
    for entry in entries:
        by_seed = pd.concat([run.table(table).set_index(keys)[value] for run in entry.runs], axis=1)
        seeds = [row[~np.isnan(row)].tolist() for row in by_seed.to_numpy(float)]
        cells.append({key: number(mean).over(own) for (key, mean), own in zip(by_seed.mean(axis=1).items(), seeds)})
    rows = [[*map(str, key), *(own.get(key, UNDEFINED) for own in cells)] for key in cells[0]]
    return keys + [entry.label for entry in entries], rows


def breakdown_sheet(standing: Standing) -> Sheet:
    header, rows = _side_by_side(standing, "breakdown", ["by", "kind", "events"], "recall")
    notes = ["Dimensionality, locality and length are derived for the scored channels."]
    return _with_best_entry(standing, Sheet("Recall by kind of event", header, rows, notes, keys=3))


def channel_sheet(standing: Standing) -> Sheet:
    header, rows = _side_by_side(standing, "channels", ["channel", "events"], "event_f")
    notes = ["Against each channel's own labels. For a detector that names no channel, all its alarms count on each."]
    return _with_best_entry(
        standing, Sheet("Event F by channel", header, rows, [f_note(standing.beta), *notes], keys=2)
    )


def _with_best_entry(standing: Standing, sheet: Sheet) -> Sheet:
    return with_best_in_rows(sheet) if standing.ranking else sheet


def delay(seconds: float | None) -> str:
    """Return a delay as text, with a minus sign if it is a lead."""
    text = UNDEFINED
    if seconds is not None:
        text = ("-" if seconds < 0 else "") + duration(abs(seconds))
    return Valued(text, {f"{COLUMN} (s)": seconds})


def operations_sheet(standing: Standing) -> Sheet:
    rows = [
        [
            entry.label,
            mean_count(entry, "false_alarms_per_30_days"),
            delay(entry.metrics["median_delay_seconds"]),
            delay(entry.runs[0].record.post_delay_seconds),
        ]
        for entry in standing.finished
    ]
    notes = ["The delay runs from an event's start to its first alarm's, over the events found."]
    header = ["detector", "false alarms per 30 days", "median delay", "post-processing delay"]
    return with_best(Sheet("In operation", header, rows, notes, len(standing.ranking)), lowest=[header[1]])


def cost_sheet(standing: Standing) -> Sheet:
    records = {entry.label: entry.runs[0].record for entry in standing.finished}
    stages = [stage for stage in _STAGES if any(stage in record.stages for record in records.values())]
    rows = []
    for label, record in records.items():
        own = record.stages
        peak = max(stage.peak_memory or 0 for stage in own.values())
        seconds = [number(own[stage].seconds, 1) if stage in own else UNDEFINED for stage in stages]
        gigabytes = number(peak / 1e9, 2) if peak else UNDEFINED
        rows.append([label, record.device or UNDEFINED, *seconds, gigabytes])
    header = ["detector", "device", *(f"{stage.replace('_', ' ')} (s)" for stage in stages), "peak memory (GB)"]
    notes = ["A stage that detectors share shows the time that it took once. Memory is the process's anonymous memory."]
    return with_best(Sheet("Time and memory", header, rows, notes, len(standing.ranking)), lowest=header[2:])
