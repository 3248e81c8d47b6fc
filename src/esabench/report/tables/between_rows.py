"""What the grid hides, and how far each entry looks ahead, as tables and notes."""

from esabench.metrics.ratios import Metrics
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.means import mean_count, mean_score
from esabench.report.tables.sheet import COLUMN, UNDEFINED, Sheet, Valued, count, f_note, number, with_best
from esabench.store.look_ahead import LookAhead

LOOK_AHEAD_NOTE = (
    "Look-ahead is how far beyond an instant an entry reads to decide on it. Only those with none could raise their "
    "alarms on time in operation. A probe measures it in every run. It is unknown where the probe could not tell, "
    "or a run has no record of one."
)


def look_ahead_cell(entry: Entry) -> str:
    return look_ahead_text(entry.look_ahead) if entry.ok else UNDEFINED


def look_ahead_text(look_ahead: LookAhead) -> Valued:
    return Valued(str(look_ahead), {f"{COLUMN} (s)": look_ahead.seconds})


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


def grid_sheet(standing: Standing) -> Sheet | None:
    """Return None unless the grid makes a difference to some entry that is not chance."""
    affected = [entry for entry in standing.finished if grid_matters(entry.metrics) and not entry.is_chance]
    if not affected or not standing.has_events:
        return None
    rows = []
    for entry in standing.finished:
        metrics = entry.metrics
        scores = [mean_score(entry, name) for name in ("event_f", "tolerant_event_f")]
        missed = count(metrics["events"] - metrics["detected_events"]).over(entry.values("detected_events"))
        others = [mean_count(entry, name) for name in ("missed_by_grid", "false_alarms", "false_alarms_by_grid")]
        rows.append([entry.label, *scores, missed, *others, look_ahead_cell(entry)])
    header = ["detector", "event F", "tolerant F", "missed", "missed by grid", "false alarms", "false by grid"]
    notes = [
        f_note(standing.beta),
        grid_note(affected[0].metrics),
        "A miss or a false alarm is by the grid if it would be none, had the label lasted until the next row.",
    ]
    sheet = Sheet("What the grid hides", [*header, "look-ahead"], rows, notes, len(standing.ranking))
    return with_best(sheet, highest=["event F", "tolerant F"], lowest=["missed", "false alarms"])
