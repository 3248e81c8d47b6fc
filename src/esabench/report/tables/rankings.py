"""The ranking by the five aspects, and the misses and false alarms that only the grid caused."""

from collections import Counter

from esabench.errors import listing
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics
from esabench.ranking.objective import Objective
from esabench.ranking.standings import Standing
from esabench.report.tables.caveats import preparation_notes, ranking_warnings
from esabench.report.tables.columns import (
    CHANCE_NOTE,
    label_column,
    look_ahead_column,
    marks_columns,
    marks_notes,
    mean_column,
    metric_column,
    objective_note,
    rank_column,
)
from esabench.report.tables.first_place import first_place_notes
from esabench.report.tables.table import COUNT, Column, Format, Table, count, f_note, number, rounded

LOOK_AHEAD_NOTE = (
    "Look-ahead is how far beyond an instant an entry reads to decide on it. Only those with none could raise their "
    "alarms on time in operation. A probe measures it in every run. It is unknown where the probe could not tell, "
    "or a run has no record of one."
)
_FOUND_OF_ALL = Format(lambda found, events: f"{count(found)}/{count(events)}", ("found", "events"))


def _notes_on_runs(standing: Standing) -> list[str]:
    notes = [f"{entry.label}: {run.record.error}" for entry in standing.entries for run in entry.runs if not run.ok]
    if standing.superseded:
        counts = Counter(run.detector for run in standing.superseded)
        left_out = listing(f"{runs} of {name}" for name, runs in counts.items())
        notes.append(f"Superseded runs are left out ({left_out}); esabench.results(superseded=True) lists them.")
    if standing.behind:
        names = listing(dict.fromkeys(run.detector for run in standing.behind))
        notes.append(f"The code of {names} has changed since these runs; run them again to rank the current code.")
    notes += preparation_notes(standing) + ranking_warnings(standing.entries)
    if any(entry.look_ahead.seconds != 0 for entry in standing.finished):
        notes.append(LOOK_AHEAD_NOTE)
    return notes + marks_notes(standing.entries)


def ranking_table(standing: Standing) -> Table:
    if not standing.has_events:
        return _without_events(standing)
    entries, places = standing.ranked + standing.unranked, [place for place, _ in standing.ranking]
    undecided = "tie" if len(places) > 1 else ""
    deciders = [Objective(place.decided_by).title if place.decided_by else undecided for place in places]
    found = [(entry.metrics.get("detected_events"), entry.metrics.get("events")) for entry in entries]
    columns = [
        rank_column([*(place.rank for place in places), *(None for _ in standing.unranked)]),
        label_column(entries),
        *(metric_column(standing, entries, name) for name in dict.fromkeys([standing.objective.name, *HIERARCHY])),
        Column("events found", found, _FOUND_OF_ALL, max),
        mean_column("false alarms", entries, "false_alarms", COUNT, min),
    ]
    notes = [*first_place_notes(standing), *objective_note(standing), f_note(standing.beta), *_notes_on_runs(standing)]
    affected = [entry for entry in standing.ranked if grid_matters(entry.metrics)]
    if affected:
        columns.append(mean_column("tolerant F", entries, "tolerant_event_f", rounded(standing.decimals), max))
        notes.append(grid_note(affected[0].metrics))
    columns += [look_ahead_column(entries), *marks_columns([each] for each in entries)]
    columns.append(Column("decided by", deciders + [entry.status for entry in standing.unranked]))
    if standing.chance:
        notes.append(CHANCE_NOTE)
    return Table(standing.title, columns, notes, len(places), keys=2)


def _without_events(standing: Standing) -> Table:
    entries, notes = standing.unranked, _notes_on_runs(standing)
    columns = [
        label_column(entries),
        mean_column("false alarms", entries, "false_alarms", COUNT),
        mean_column("per 30 days", entries, "false_alarms_per_30_days", COUNT),
        look_ahead_column(entries),
        *marks_columns([each] for each in entries),
        Column("status", [entry.status for entry in entries]),
    ]
    if standing.finished:
        notes.insert(0, "No selected event lies in the scored span, so every score is undefined and none is ranked.")
    return Table(standing.title, columns, notes, apart=sum(not entry.is_chance for entry in entries))


def grid_matters(metrics: Metrics) -> bool:
    return any(metrics.get(name) for name in ("events_between_rows", "missed_by_grid", "false_alarms_by_grid"))


def grid_note(metrics: Metrics) -> str:
    """Return what the grid does to these labels, whatever the detector."""
    selected, every = (number(metrics[name]) for name in ("labelled_rows_event_f", "all_labelled_rows_event_f"))
    with_others = f" ({every} with those of the events that are not selected)" if every != selected else ""
    return (
        f"{count(metrics['events_between_rows'])} of {count(metrics['events'])} events lie between two rows of the "
        f"grid, and flagging exactly the labelled rows gives an event F of {selected}{with_others}. "
        "Tolerant F lets every label last one period longer."
    )


def grid_table(standing: Standing) -> Table | None:
    """Return None unless the grid makes a difference to some entry that is not chance."""
    entries = standing.finished
    affected = [entry for entry in entries if grid_matters(entry.metrics) and not entry.is_chance]
    if not affected or not standing.has_events:
        return None
    missed = [entry.metrics["events"] - entry.metrics["detected_events"] for entry in entries]
    columns = [
        label_column(entries),
        mean_column("event F", entries, "event_f", best=max),
        mean_column("tolerant F", entries, "tolerant_event_f", best=max),
        Column("missed", missed, COUNT, min, [entry.values("detected_events") for entry in entries]),
        mean_column("missed by grid", entries, "missed_by_grid", COUNT),
        mean_column("false alarms", entries, "false_alarms", COUNT, min),
        mean_column("false by grid", entries, "false_alarms_by_grid", COUNT),
        look_ahead_column(entries),
    ]
    notes = [
        f_note(standing.beta),
        grid_note(affected[0].metrics),
        "A miss or a false alarm counts as the grid's if it vanishes when every label lasts until the next row.",
    ]
    return Table("What the grid hides", columns, notes, len(standing.ranking))
