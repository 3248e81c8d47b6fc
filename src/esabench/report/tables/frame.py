"""Runs as one flat table: that of `esabench.results()`, and the official harness's results.csv."""

from collections.abc import Sequence

import pandas as pd

from esabench.ranking.choices import Choice
from esabench.ranking.current import settings_of
from esabench.ranking.standings import Standing, grouped
from esabench.store.runs import StoredRun

_PLACE = ("mission", "phase", "channels", "split", "origin")
_FIRST = [*_PLACE, "selection", "detector", "label", "seed", "chance", "status", "rank", "decided_by"]
# Settings that have a column of their own already, or that only describe a mission.
_NOT_SHOWN = ("phase", "channels", "split", "events", "silenced", "detector.name", "mission.name")
_NOT_SHOWN_BELOW = ("mission.presets", "mission.phases")
_OFFICIAL_SELECTIONS = {"all": "Rare Event_Anomaly", "anomalies": "Anomaly"}
_OFFICIAL_COLUMNS = {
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


def results_frame(standings: Sequence[Standing], superseded: Sequence[StoredRun] | None = None) -> pd.DataFrame:
    """Return a row for each run. `rank` is that of its entry's mean over seeds.

    If `superseded` runs are given, they follow the others, and a column of that name marks them.
    """
    rows: dict[StoredRun, dict[str, object]] = {}
    for standing in standings:
        for place, entry in standing.ranking:
            ranked = {"rank": place.rank, "decided_by": place.decided_by}
            rows |= {run: _row(run, entry.label, entry.choice) | ranked for run in entry.runs}
        rows |= {run: _row(run, entry.label, entry.choice) for entry in standing.unranked for run in entry.runs}
    current = len(rows)
    rows |= {run: _row(run, f"{run.detector} (superseded)", None) for run in superseded or []}
    for run, settings in _varying_settings(list(rows)).items():
        rows[run] |= {key: value for key, value in settings.items() if key not in rows[run]}
    frame = pd.DataFrame(rows.values())
    frame = frame.reindex(columns=[*_FIRST, *(name for name in frame if name not in _FIRST)])
    if superseded is not None:
        frame.insert(len(_FIRST), "superseded", frame.index >= current)
    types = {"rank": "Int64", "seed": "Int64", "chosen_from": "Int64"}
    types |= dict.fromkeys(["learns_from_labels", "chosen_on_test"], "boolean")
    return frame.astype({name: kind for name, kind in types.items() if name in frame})


def _row(run: StoredRun, label: str, choice: Choice | None) -> dict[str, object]:
    row = {key: getattr(run.record, key) for key in (*_PLACE, "detector", "seed", "chance", "status")}
    row |= {"selection": str(run.record.events), "label": label, **run.metrics}
    look_ahead = run.record.look_ahead
    row |= {"look_ahead": str(look_ahead), "look_ahead_seconds": look_ahead.seconds}
    row["learns_from_labels"] = run.record.learns_from_labels
    row["refit_every"] = run.config.get("refit_every")
    if choice:
        row |= {"chosen_from": choice.settings, "chosen_on_test": choice.is_on_test}
    row["warnings"] = "\n".join(run.warnings) or None
    return row | {"error": run.record.error, "folder": str(run.folder)}


def _varying_settings(runs: Sequence[StoredRun]) -> dict[StoredRun, dict[str, object]]:
    """Return the settings that vary, for each run. A detector's settings are compared among its own runs."""
    varying = {key for key in _keys_that_vary(runs) if not key.startswith("detector.")}
    for own in grouped(runs, lambda run: run.detector).values():
        varying |= _keys_that_vary(own)
    shown = {key for key in varying if key not in _NOT_SHOWN and not key.startswith(_NOT_SHOWN_BELOW)}
    return {run: {key: _cell(value) for key, value in settings_of(run).items() if key in shown} for run in runs}


def _keys_that_vary(runs: Sequence[StoredRun]) -> set[str]:
    every = [settings_of(run) for run in runs]
    return {key for key in set().union(*every) if any(own.get(key) != every[0].get(key) for own in every)}


def _cell(value: object) -> object:
    """Return a list or a mapping as text, by which a table can be grouped."""
    return str(value) if isinstance(value, list | dict) else value


def official_results(standings: Sequence[Standing]) -> pd.DataFrame:
    """Return a row for each run, with both selections of events."""
    rows = []
    for entry in (entry for standing in standings for entry in standing.entries):
        for run in entry.runs:
            record = run.record
            row = {"algorithm": entry.label, "collection": record.mission, "dataset": record.phase}
            row |= {key: getattr(record, key) for key in ("channels", "split", "origin", "seed", "status")}
            for metrics in run.table("selections").to_dict("records") if run.ok else []:
                words = {"events": _OFFICIAL_SELECTIONS[metrics["selection"]], "beta": metrics["beta"]}
                row |= {column.format(**words): metrics[name] for column, name in _OFFICIAL_COLUMNS.items()}
            rows.append(row)
    return pd.DataFrame(rows).drop_duplicates().astype({"seed": "Int64"})
