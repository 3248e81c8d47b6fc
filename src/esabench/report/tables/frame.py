"""Runs as one flat table."""

from collections.abc import Sequence

import pandas as pd

from esabench.pipeline.look_ahead import LookAhead
from esabench.ranking.standings import Standing
from esabench.store.runs import Run

_PLACE = ("mission", "phase", "channels", "split", "origin")
_FIRST = [*_PLACE, "selection", "detector", "label", "seed", "chance", "status", "rank", "decided_by"]


def results_frame(standings: Sequence[Standing], superseded: Sequence[Run] | None = None) -> pd.DataFrame:
    """Return a row for each run. `rank` is that of its entry's mean over seeds.

    If `superseded` runs are given, they follow the others, and a column of that name marks them.
    """
    rows = []
    for standing in standings:
        for place, entry in standing.ranking:
            ranked = {"rank": place.rank, "decided_by": place.decided_by}
            rows += [_row(run, entry.label) | ranked for run in entry.runs]
        for entry in standing.unranked:
            rows += [_row(run, entry.label) for run in entry.runs]
    current = len(rows)
    rows += [_row(run, f"{run.detector} (superseded)") for run in superseded or []]
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=[*_FIRST, *(name for name in frame if name not in _FIRST)])
    if superseded is not None:
        frame.insert(len(_FIRST), "superseded", frame.index >= current)
    return frame.astype({"rank": "Int64", "seed": "Int64"})


def _row(run: Run, label: str) -> dict[str, object]:
    row = {key: run.record[key] for key in (*_PLACE, "detector", "seed", "chance", "status")}
    row |= {"selection": str(run.record["events"]), "label": label, **run.metrics}
    look_ahead = LookAhead.of_run(run)
    row |= {"look_ahead": str(look_ahead), "look_ahead_seconds": look_ahead.seconds}
    return row | {"error": run.record.get("error"), "folder": str(run.folder)}
