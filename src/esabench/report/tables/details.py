"""Tables that look inside the detectors' results: by kind of event, channel, stage and training phase."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from esabench.data.collections.writer import MADE_UP_PERIOD
from esabench.data.formats.times import DAY
from esabench.ranking.current import settings_of
from esabench.ranking.standings import Entry, Standing, natural
from esabench.report.clock import Clock
from esabench.report.tables.columns import label_column, leading, mean_column
from esabench.report.tables.table import COUNT, DELAY, SCORE, TEXT, WHOLE, Column, Table, f_note, rounded

_STAGES = ("resample", "fit", "score_training", "score", "threshold", "post", "evaluate")


def _side_by_side(standing: Standing, title: str, stored: str, keys: list[str], value: str, notes: list[str]) -> Table:
    """Return a column for each entry, with the mean over its seeds of `value` in its runs' `stored` table.

    The entries are the ranked ones or, if there are none, the chance baselines.
    """
    entries, left_out = leading(standing.ranked or standing.chance)
    frames = [pd.concat([run.table(stored).set_index(keys)[value] for run in each.runs], axis=1) for each in entries]
    index = frames[0].index
    columns = [Column(key, index.get_level_values(key), WHOLE if key == "events" else TEXT) for key in keys]
    for entry, frame in zip(entries, frames):
        by_seed = frame.reindex(index).astype(float)
        defined = [row[~np.isnan(row)].tolist() for row in by_seed.to_numpy()]
        columns.append(Column(entry.label, by_seed.mean(axis=1), SCORE, by_seed=defined))
    return Table(title, columns, notes + left_out, keys=len(keys), is_best_by_row=bool(standing.ranking))


def breakdown_table(standing: Standing) -> Table:
    notes = ["Dimensionality, locality and length are derived for the scored channels."]
    return _side_by_side(standing, "Recall by kind of event", "breakdown", ["by", "kind", "events"], "recall", notes)


def channel_table(standing: Standing) -> Table:
    notes = [
        f_note(standing.beta),
        "Against each channel's own labels. For a detector that names no channel, all its alarms count on each.",
    ]
    return _side_by_side(standing, "Event F by channel", "channels", ["channel", "events"], "event_f", notes)


def operations_table(standing: Standing) -> Table:
    entries = standing.finished
    columns = [
        label_column(entries),
        mean_column("false alarms per 30 days", entries, "false_alarms_per_30_days", COUNT, min),
        Column("median delay", [entry.metrics["median_delay_seconds"] for entry in entries], DELAY),
        Column("post-processing delay", [entry.runs[0].record.post_delay_seconds for entry in entries], DELAY),
    ]
    if Clock.of(standing.runs[0]).in_rows:
        row = MADE_UP_PERIOD / 1e9
        rates = [rate and rate * 1000 * MADE_UP_PERIOD / (30 * DAY) for rate in columns[1].values]
        columns[1:] = [
            Column("false alarms per 1,000 rows", rates, rounded(2), min),
            *(Column(f"{each.name} (rows)", [own and own / row for own in each.values], COUNT) for each in columns[2:]),
        ]
    notes = ["The delay runs from an event's start to its first alarm's, over the events found."]
    return Table("In operation", columns, notes, len(standing.ranking))


def cost_table(standing: Standing) -> Table:
    records = [entry.runs[0].record for entry in standing.finished]
    columns = [label_column(standing.finished), Column("device", [record.device or None for record in records])]
    for stage in _STAGES:
        seconds = [record.stages[stage].seconds if stage in record.stages else None for record in records]
        if any(stage in record.stages for record in records):
            columns.append(Column(f"{stage.replace('_', ' ')} (s)", seconds, rounded(1), min))
    peaks = [max(stage.peak_memory or 0 for stage in record.stages.values()) for record in records]
    columns.append(Column("peak memory (GB)", [peak / 1e9 or None for peak in peaks], rounded(2), min))
    notes = ["A stage that detectors share shows the time that it took once. Memory is the process's anonymous memory."]
    return Table("Time and memory", columns, notes, len(standing.ranking))


def phase_table(standing: Standing, everything: Sequence[Standing]) -> Table | None:
    """Return a row for each detector, over the phases that share this ranking's test set; None if only one does."""
    shared = ("mission", "channels", "comparable")
    phases = [
        other
        for other in everything
        if all(getattr(other.record, key) == getattr(standing.record, key) for key in shared)
    ]
    if len(phases) < 2:
        return None
    phases.sort(key=lambda phase: natural(phase.record.phase))
    names = [phase.record.phase for phase in phases]

    rows, notes = {}, [f_note(standing.beta)]
    for detector in dict.fromkeys(entry.detector for phase in reversed(phases) for entry in phase.ranked):
        chosen = _most_alike([[entry for entry in phase.ranked if entry.detector == detector] for phase in phases])
        rows[detector] = chosen
        variants = [
            f"{entry.label} in {name}" for name, entry in zip(names, chosen) if entry and entry.label != detector
        ]
        if variants:
            notes.append(f"The row of {detector} shows {'; '.join(variants)}.")
    columns = [Column("detector", rows)]
    for name, entries in zip(names, zip(*rows.values())):
        means = [entry.metrics["event_f"] if entry else None for entry in entries]
        columns.append(Column(name, means, SCORE, max, [entry.values("event_f") if entry else [] for entry in entries]))
    return Table("Event F by phase", columns, notes)


def _most_alike(by_phase: Sequence[Sequence[Entry]]) -> list[Entry | None]:
    """Return one of a detector's ranked entries for each phase, such that their settings differ least.

    If several choices differ equally little, as after a sweep, the last phase's best entry is taken.
    """

    def distance_to_all(entry: Entry) -> int:
        return sum(min(_distance(entry, other) for other in entries) for entries in by_phase if entries)

    last = next(entries for entries in reversed(by_phase) if entries)
    reference = min(last, key=distance_to_all)
    return [min(entries, key=lambda entry: _distance(entry, reference), default=None) for entries in by_phase]


def _distance(first: Entry, second: Entry) -> int:
    """Return the number of settings in which two entries differ. A different look-ahead counts more than all."""
    ours, theirs = settings_of(first.runs[0]), settings_of(second.runs[0])
    keys = {*ours, *theirs}
    differing = sum(ours.get(key) != theirs.get(key) for key in keys)
    return differing if first.look_ahead == second.look_ahead else differing + len(keys)
