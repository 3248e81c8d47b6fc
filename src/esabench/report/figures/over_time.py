"""Event F and false alarms in successive periods of the test span, which show whether a detector decays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from esabench.ranking.leaderboard import event_f
from esabench.ranking.standings import Entry, Standing
from esabench.report.clock import Clock

_EVENTS_FOR_TEN_PERIODS = 30


def over_time(standing: Standing, entries: Sequence[Entry], clock: Clock) -> dict[str, Any] | None:
    """Return the periods' `edges` and `events`, and a row for each entry that is not chance. None if there is none.

    A period is some of the bootstrap's blocks. Its `f` and its `falseAlarms` are means over seeds.
    """
    entries = [entry for entry in entries if not entry.is_chance]
    if not entries:
        return None
    blocks = entries[0].blocks[0]
    count = min(10 if blocks["events"].sum() >= _EVENTS_FOR_TEN_PERIODS else 5, len(blocks))
    firsts = np.arange(count) * len(blocks) // count
    events, rows = np.add.reduceat(blocks["events"].to_numpy(), firsts), []
    for entry in entries:
        by_seed = np.array([np.add.reduceat(_counts(own), firsts) for own in entry.blocks])
        scores = event_f(by_seed, standing.beta).mean(axis=0).round(4).tolist()
        row = {"label": entry.label, "f": [score if some else None for score, some in zip(scores, events)]}
        rows.append(row | {"falseAlarms": by_seed[..., 2].mean(axis=0).round(2).tolist()})
    edges = [*blocks["start"].iloc[firsts], pd.Timestamp(standing.record.span[1])]
    positions = clock.positions([edge.value for edge in edges]).tolist()
    return {"inRows": clock.in_rows, "edges": positions, "events": events.tolist(), "rows": rows}


def _counts(blocks: pd.DataFrame) -> np.ndarray:
    """Return each block's counts, in the order that `event_f` takes."""
    columns = ["detected", "missed", "false_alarms", "alarmed_nominal_seconds", "nominal_seconds"]
    return np.asarray(blocks.assign(missed=blocks["events"] - blocks["detected"])[columns], float)
