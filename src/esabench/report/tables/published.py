"""The figures that the paper prints."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from esabench.metrics.ranking import OFFICIAL_HIERARCHY, rank
from esabench.report.tables.rankings import ASPECTS
from esabench.report.tables.sheet import UNDEFINED, Sheet

Setting = tuple[str, str, str, str]
"""Mission, phase, channel set and selection of events."""


@dataclass(frozen=True)
class Cell:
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
def published() -> dict[Setting, dict[str, dict[str, Cell]]]:
    """Return the cells by setting, detector and metric. Of a figure that is printed twice, the first counts."""
    cells: dict[Setting, dict[str, dict[str, Cell]]] = {}
    for row in pd.read_csv(Path(__file__).with_name("published_results.csv"), dtype="str").itertuples():
        by_detector = cells.setdefault((row.mission, row.phase, row.channels, row.events), {})
        by_metric = by_detector.setdefault(row.detector, {})
        by_metric.setdefault(row.metric, Cell(row.value, row.evidence))
    return cells


def published_ranking(setting: Setting) -> Sheet:
    """Return the ranking that our hierarchy makes of the paper's figures. A bound counts as 0."""
    cells = {name: own for name, own in published()[setting].items() if "event_f" in own}
    values = {}
    for name, own in cells.items():
        values[name] = {metric: 0.0 if cell.is_bound else cell.number for metric, cell in own.items()}
    titles = dict(zip(OFFICIAL_HIERARCHY, ASPECTS.values()))
    rows = []
    for place in rank(values, hierarchy=OFFICIAL_HIERARCHY):
        figures = [str(cells[place.name].get(metric, UNDEFINED)) for metric in titles]
        decided_by = titles[place.decided_by] if place.decided_by else ""
        rows.append([str(place.rank), place.name, *figures, decided_by])
    title = "Published: {} / {} / {} / events: {}".format(*setting)
    return Sheet(title, ["rank", "detector", *titles.values(), "decided by"], rows, [EVIDENCE_NOTE])
