"""The results, laid out as the paper's Table 2 is."""

from esabench.ranking.standings import Standing
from esabench.report.tables.means import mean_score
from esabench.report.tables.sheet import Sheet, f_note, with_best_in_rows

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
        [title, *(mean_score(entry, metric) if entry.ok else entry.status for entry in entries)]
        for metric, title in PAPER_METRICS.items()
    ]
    notes = [
        f_note(standing.beta),
        "Affiliation's recall and F have the official code's defect here, as in the paper, and not in the ranking.",
    ]
    header = ["metric", *(entry.label for entry in entries)]
    return with_best_in_rows(Sheet("In the paper's layout", header, rows, notes))
