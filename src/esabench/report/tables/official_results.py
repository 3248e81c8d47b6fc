"""Runs as the official harness's results.csv."""

from collections.abc import Sequence

import pandas as pd

from esabench.ranking.standings import Standing

_SELECTIONS = {"all": "Rare Event_Anomaly", "anomalies": "Anomaly"}
_COLUMNS = {
    "{events}_EW_F_{beta:.2f}": "event_f",
    "{events}_EW_precision": "event_precision",
    "{events}_EW_recall": "event_recall",
    "{events}_alarming_precision": "alarming_precision",
    "{events}_AFF_precision": "affiliation_precision",
    "{events}_AFF_recall": "affiliation_recall_official",
    "{events}_AFF_F_{beta:.2f}": "affiliation_f_official",
    "Global_ADTQC_{events}_Total": "adtqc",
    "Global_ADTQC_{events}_AfterRate": "adtqc_after_ratio",
    **{
        f"PC_{{events}}_{family}_{title}": f"{family}_{part}"
        for family in ("channel", "subsystem")
        for title, part in (("F{beta:.2f}", "f"), ("precision", "precision"), ("recall", "recall"))
    },
}


def official_results(standings: Sequence[Standing]) -> pd.DataFrame:
    """Return a row for each run, with both selections of events."""
    rows = []
    for entry in (entry for standing in standings for entry in standing.entries):
        for run in entry.runs:
            record = run.record
            row = {"algorithm": entry.label, "collection": record.mission, "dataset": record.phase}
            row |= {key: getattr(record, key) for key in ("channels", "split", "origin", "seed", "status")}
            for metrics in run.table("selections").to_dict("records") if run.ok else []:
                words = {"events": _SELECTIONS[metrics["selection"]], "beta": metrics["beta"]}
                row |= {column.format(**words): metrics[name] for column, name in _COLUMNS.items()}
            rows.append(row)
    return pd.DataFrame(rows).drop_duplicates().astype({"seed": "Int64"})
