"""What others have published for NASA's SMAP and MSL streams."""

from functools import cache
from pathlib import Path

import pandas as pd

from esabench.ranking.leaderboard import Leaderboard, count_f

CAVEATS = (
    "Published counts are their authors' own on these streams: Telemanom's from khundman/telemanom, and Orion's from "
    "its release 0.7.1. They are not corrected for time in false alarm, so compare them by count F. Telemanom's "
    "pruning was tuned on the test set. Orion sets its thresholds from the whole test series, so it is not causal. "
    "Each source counts overlaps by its own rule."
)


@cache
def _table() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published_smap_msl.csv"))


def published_counts(board: Leaderboard) -> dict[str, tuple[int, int, int]]:
    """Return each method's events found, events missed and false alarms on the leaderboard's series, best first.

    It is empty unless every series is one of NASA's streams, by its name, its spacecraft and its number of events.
    """
    if not board.is_collection:
        return {}
    own = _table()[_table()["stream"].isin([series.name for series in board.series])]
    first = own.drop_duplicates("stream")
    theirs = set(zip(first["stream"], first["spacecraft"], first["found"] + first["missed"]))
    if theirs != {(series.name, series.group, series.events) for series in board.series}:
        return {}
    sums = own.groupby("method")[["found", "missed", "false_alarms"]].sum()
    counts = {str(method): (int(found), int(missed), int(false)) for method, found, missed, false in sums.itertuples()}
    scores = {method: count_f(found, missed, false, board.beta) for method, (found, missed, false) in counts.items()}
    return {method: counts[method] for method in sorted(counts, key=lambda method: -scores[method])}
