"""Runs as one flat table."""

from collections.abc import Sequence

import pandas as pd

from esabench.ranking.standings import Standing

_PLACE = ("mission", "phase", "channels", "split", "origin")
_FIRST = [*_PLACE, "selection", "detector", "label", "seed", "chance", "status", "rank", "decided_by"]


def results_frame(standings: Sequence[Standing]) -> pd.DataFrame:
    """A row for each run. `rank` is that of its detector's mean over seeds."""
    rows = []
    for standing in standings:
        places = {entry: place for place, entry in standing.ranking}
        for entry in [*places, *standing.unranked]:
            place = {"rank": places[entry].rank, "decided_by": places[entry].decided_by} if entry in places else {}
            rows += [
                {key: run.record[key] for key in (*_PLACE, "detector", "seed", "chance", "status")}
                | {"selection": str(run.record["events"]), "label": entry.label, **place, **run.metrics}
                | {"error": run.record.get("error"), "folder": str(run.folder)}
                for run in entry.runs
            ]
    frame = pd.DataFrame(rows)
    frame = frame.reindex(columns=[*_FIRST, *(name for name in frame if name not in _FIRST)])
    return frame.astype({"rank": "Int64", "seed": "Int64"})
