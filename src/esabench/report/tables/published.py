"""The figures that the paper has published for ESA-AD."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from esabench.metrics.ranking import HIERARCHY, OFFICIAL_HIERARCHY, rank
from esabench.metrics.registry import METRICS
from esabench.report.tables.table import WHOLE, Column, Format, Table

Setting = tuple[str, str, str, str]
"""Mission, phase, channel set and selection of events."""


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
