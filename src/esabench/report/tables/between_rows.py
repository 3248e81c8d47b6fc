"""The misses and false alarms that only the grid caused, as a table and a note."""

from esabench.metrics.ratios import Metrics
from esabench.ranking.standings import Standing
from esabench.report.tables.columns import label_column, look_ahead_column, mean_column
from esabench.report.tables.table import COUNT, Column, Table, count, f_note, number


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
