"""The figures that others have published: the paper's for ESA-AD, and counts for NASA's SMAP and MSL streams."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from esabench.metrics.ranking import HIERARCHY, OFFICIAL_HIERARCHY, rank
from esabench.metrics.registry import METRICS
from esabench.ranking.leaderboard import Leaderboard, count_f
from esabench.report.tables.table import WHOLE, Column, Format, Table

Setting = tuple[str, str, str, str]
"""Mission, phase, channel set and selection of events."""
STREAMS_NOTE = (
    "Published counts are their authors' own on these streams: Telemanom's from khundman/telemanom, and Orion's from "
    "its release 0.7.1. They are not corrected for time in false alarm, so compare them by count F. Telemanom's "
    "pruning was tuned on the test set. Orion sets its thresholds from the whole test series, so it is not causal. "
    "Each source counts overlaps by its own rule."
)


@dataclass(frozen=True)
class PublishedFigure:
    text: str
    """A number, a bound such as <0.001, or a status."""
    evidence: str

    @property
    def is_bound(self) -> bool:
        return self.text.startswith("<")

    @property
    def number(self) -> float:
        return float(self.text.lstrip("<="))

    def __str__(self) -> str:
        return self.text + {"read": "", "reconstructed": "†", "second-hand": "‡"}[self.evidence]


EVIDENCE_NOTE = "† was reconstructed from a garbled copy of the paper; ‡ is quoted second-hand."


@cache
def published() -> dict[Setting, dict[str, dict[str, PublishedFigure]]]:
    """Return the cells by setting, detector and metric. Of a figure that is printed twice, the first counts."""
    cells: dict[Setting, dict[str, dict[str, PublishedFigure]]] = {}
    for row in pd.read_csv(Path(__file__).with_name("published_results.csv"), dtype="str").itertuples():
        by_detector = cells.setdefault((row.mission, row.phase, row.channels, row.events), {})
        by_metric = by_detector.setdefault(row.detector, {})
        by_metric.setdefault(row.metric, PublishedFigure(row.value, row.evidence))
    return cells


def published_ranking(setting: Setting) -> Table:
    """Return the ranking that our hierarchy makes of the paper's figures. A bound counts as 0."""
    cells = {name: own for name, own in published()[setting].items() if "event_f" in own}
    values = {}
    for name, own in cells.items():
        values[name] = {metric: 0.0 if cell.is_bound else cell.number for metric, cell in own.items()}
    titles = {official: METRICS[name].title for official, name in zip(OFFICIAL_HIERARCHY, HIERARCHY)}
    places = rank(values, hierarchy=OFFICIAL_HIERARCHY)
    columns = [
        Column("rank", [place.rank for place in places], WHOLE),
        Column("detector", [place.name for place in places]),
        *(Column(titles[name], [cells[place.name].get(name) for place in places], Format(str)) for name in titles),
        Column("decided by", [titles.get(place.decided_by or "", "") for place in places]),
    ]
    return Table("Published: {} / {} / {} / events: {}".format(*setting), columns, [EVIDENCE_NOTE])


@cache
def _streams() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published_smap_msl.csv"))


def published_counts(board: Leaderboard) -> dict[str, tuple[int, int, int]]:
    """Return each method's events found, events missed and false alarms on the leaderboard's series, best first.

    It is empty unless every series is one of NASA's streams, by its name, its spacecraft and its number of events.
    """
    if not board.is_collection:
        return {}
    own = _streams()[_streams()["stream"].isin([series.name for series in board.series])]
    first = own.drop_duplicates("stream")
    theirs = set(zip(first["stream"], first["spacecraft"], first["found"] + first["missed"]))
    if theirs != {(series.name, series.group, series.events) for series in board.series}:
        return {}
    sums = own.groupby("method")[["found", "missed", "false_alarms"]].sum()
    counts = {str(method): (int(found), int(missed), int(false)) for method, found, missed, false in sums.itertuples()}
    scores = {method: count_f(found, missed, false, board.beta) for method, (found, missed, false) in counts.items()}
    return {method: counts[method] for method in sorted(counts, key=lambda method: -scores[method])}
