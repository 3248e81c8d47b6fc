"""Tables laid out as the paper's are."""

from collections import defaultdict
from collections.abc import Sequence

from esabench.ranking.standings import Standing, natural
from esabench.report.tables.sheet import UNDEFINED, Sheet, number

PAPER_METRICS = {
    "event_precision": "event-wise precision",
    "event_recall": "event-wise recall",
    "event_f": "event-wise F",
    "subsystem_precision": "subsystem-aware precision",
    "subsystem_recall": "subsystem-aware recall",
    "subsystem_f": "subsystem-aware F",
    "channel_precision": "channel-aware precision",
    "channel_recall": "channel-aware recall",
    "channel_f": "channel-aware F",
    "alarming_precision": "alarming precision",
    "adtqc_after_ratio": "ADTQC after ratio",
    "adtqc": "ADTQC score",
    "affiliation_precision": "affiliation precision",
    "affiliation_recall_official": "affiliation recall",
    "affiliation_f_official": "affiliation F",
}


def paper_sheet(standing: Standing) -> Sheet:
    entries = [entry for _, entry in standing.ranking]
    entries += [entry for entry in standing.unranked if not entry.is_chance]
    rows = [
        [title, *(number(entry.metrics[metric]) if entry.ok else entry.status for entry in entries)]
        for metric, title in PAPER_METRICS.items()
    ]
    notes = [
        "Affiliation's recall and F have the official code's defect here, as in the paper, and not in the ranking."
    ]
    return Sheet("In the paper's layout", ["metric", *(entry.label for entry in entries)], rows, notes)


def phase_sheet(standing: Standing, everything: Sequence[Standing]) -> Sheet | None:
    """Return event F in every phase that shares this standing's test set; None if there is no other."""
    shared = ("mission", "channels", "comparable")
    phases = [other for other in everything if all(other.record[key] == standing.record[key] for key in shared)]
    if len(phases) < 2:
        return None
    phases.sort(key=lambda phase: natural(phase.record["phase"]))
    cells: dict[str, list[str]] = defaultdict(lambda: [UNDEFINED] * len(phases))
    for position, phase in reversed(list(enumerate(phases))):  # So the rows follow the last phase's ranking.
        for _, entry in phase.ranking:
            cells[entry.label][position] = number(entry.metrics["event_f"])
    header = ["detector", *(phase.record["phase"] for phase in phases)]
    return Sheet("Event F by phase", header, [[label, *row] for label, row in cells.items()])
