"""The results, laid out as the paper's Table 2 is."""

from esabench.ranking.standings import Standing
from esabench.report.tables.numbers import (
    SCORE,
)
from esabench.report.tables.table import Column, Table, f_note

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


def paper_table(standing: Standing) -> Table:
    columns = [Column("metric", PAPER_METRICS.values())]
    for entry in standing.ranked + [entry for entry in standing.unranked if not entry.is_chance]:
        means = [entry.metrics.get(metric) for metric in PAPER_METRICS]
        if entry.ok:
            columns.append(Column(entry.label, means, SCORE, by_seed=[entry.values(name) for name in PAPER_METRICS]))
        else:
            columns.append(Column(entry.label, means, marks=[entry.status] * len(means)))
    notes = [
        f_note(standing.beta),
        "Affiliation's recall and F have the official code's defect here, as in the paper, and not in the ranking.",
    ]
    return Table("In the paper's layout", columns, notes, is_best_by_row=True)
