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
    """By setting, detector and metric. Of a figure that is printed twice, the first counts."""
    cells: dict[Setting, dict[str, dict[str, Cell]]] = {}
    for row in pd.read_csv(Path(__file__).with_name("published_results.csv"), dtype="str").itertuples():
        own = cells.setdefault((row.mission, row.phase, row.channels, row.events), {}).setdefault(row.detector, {})
        own.setdefault(row.metric, Cell(row.value, row.evidence))
    return cells


def published_ranking(setting: Setting) -> Sheet:
    """Our hierarchy over the paper's figures. A bound counts as 0."""
    cells = {name: own for name, own in published()[setting].items() if "event_f" in own}
    values = {
        name: {m: 0.0 if cell.is_bound else cell.number for m, cell in own.items()} for name, own in cells.items()
    }
    titles = dict(zip(OFFICIAL_HIERARCHY, ASPECTS.values()))
    rows = [
        [
            str(place.rank),
            place.name,
            *(str(cells[place.name].get(metric, UNDEFINED)) for metric in titles),
            titles.get(place.decided_by or "", ""),
        ]
        for place in rank(values, hierarchy=OFFICIAL_HIERARCHY)
    ]
    title = "Published: {} / {} / {} / events: {}".format(*setting)
    return Sheet(title, ["rank", "detector", *titles.values(), "decided by"], rows, [EVIDENCE_NOTE])
