"""The tables of the five aspects."""

from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics
from esabench.report.sheet import UNDEFINED, Sheet, count, number
from esabench.report.standings import Entry, Standing

ASPECTS = dict(zip(HIERARCHY, ("event F", "subsystem F", "channel F", "alarming", "timing", "affiliation F")))

_FAMILIES = {
    "event-wise": ("event_precision", "event_recall", "event_f"),
    "subsystem-aware": ("subsystem_precision", "subsystem_recall", "subsystem_f"),
    "channel-aware": ("channel_precision", "channel_recall", "channel_f"),
    "alarming precision": (None, None, "alarming_precision"),
    "timing (ADTQC)": (None, None, "adtqc"),
    "affiliation": ("affiliation_precision", "affiliation_recall", "affiliation_f"),
    "affiliation, official code": (
        "affiliation_precision",
        "affiliation_recall_official",
        "affiliation_f_official",
    ),
}


def ranking_sheet(standing: Standing) -> Sheet:
    notes = [f"{entry.label}: {run.record['error']}" for entry in standing.entries for run in entry.runs if not run.ok]
    if not standing.has_events:
        rows = [[entry.label, count(entry.metrics.get("false_alarms")), _status(entry)] for entry in standing.entries]
        if any(entry.ok for entry in standing.entries):
            notes.insert(
                0,
                "No selected event lies in the scored span, so every score is undefined and none is ranked.",
            )
        return Sheet(standing.title, ["detector", "false alarms", "status"], rows, notes)

    def cells(entry: Entry) -> list[str]:
        metrics = entry.metrics
        found = f"{count(metrics['detected_events'])}/{count(metrics['events'])}" if entry.ok else UNDEFINED
        scores = [number(metrics.get(aspect), standing.decimals) for aspect in HIERARCHY]
        return [entry.label, *scores, found, count(metrics.get("false_alarms"))]

    alone = "" if len(standing.ranking) == 1 else "tie"
    rows = [
        [str(place.rank), *cells(entry), ASPECTS.get(place.decided_by or "", alone)]
        for place, entry in standing.ranking
    ]
    rows += [["", *cells(entry), _status(entry)] for entry in standing.unranked]
    header = ["rank", "detector", *ASPECTS.values(), "events found", "false alarms", "decided by"]
    return Sheet(standing.title, header, rows, notes, apart=len(standing.ranking))


def _status(entry: Entry) -> str:
    return next((str(run.record["status"]) for run in entry.runs if not run.ok), "ok")


def metrics_sheet(title: str, metrics: Metrics) -> Sheet:
    """One result's five aspects."""
    rows = [[family, *(number(metrics[name]) if name else "" for name in names)] for family, names in _FAMILIES.items()]
    notes = [
        f"{metrics['detected_events']:,} of {metrics['events']:,} events found; "
        f"{metrics['false_alarms']:,} of {metrics['alarms']:,} alarms are false. '{UNDEFINED}' is undefined."
    ]
    if metrics["label_rows_left_out"]:
        notes.append(f"{metrics['label_rows_left_out']} label rows cross an end of the span and are left out.")
    return Sheet(title, ["aspect", "precision", "recall", "score"], rows, notes)
