"""NASA's streams, NAB, SKAB and ASD: what others have published on them, and which built-ins were developed on them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

from esabench.ranking.leaderboard import Contestant, Leaderboard, SeriesResult, count_f
from esabench.ranking.standings import grouped
from esabench.report.tables.table import number

# A benchmark is known by the names of its series and of their first target.
_NAMES = {
    "NAB": (r"(artificial|real)[A-Z]\w+/.+", "value"),
    "SKAB": (r"(valve[12]|other)/\d+", "Accelerometer1RMS"),
    "ASD": (r"omi-\d+", "metric_1"),
}
_SERIES_IN_ALL = {"NAB": 58, "SKAB": 34}
_NASA_NOTE = (
    "The counts published for NASA's streams are their authors' own: Telemanom's from khundman/telemanom, and Orion's "
    "from its release 0.7.1. Their time in false alarm is not known, so their event F is only a bound. Each source "
    "counts overlaps by its own rule. Telemanom's pruning was tuned on the test set, and Orion sets its thresholds "
    "from the whole test series."
)
_NOTES = {
    "SMAP": _NASA_NOTE,
    "MSL": _NASA_NOTE,
    "NAB": "NAB's published methods are counted on rows from their scores in numenta/NAB (ea702d7), at its standard "
    "thresholds. Those were tuned on the test labels, but for NAB's own score and not for event F.",
    "SKAB": "SKAB's published methods are counted on rows from their outputs in waico/SKAB (b2c0d46). It ranks them "
    "by the F1 of rows, not by event F. The outputs of Vanilla_LSTM and MSCRED lack some rows.",
}

_NETWORKS = ("usad", "tranad", "omni_anomaly", "anomaly_transformer", "gdn", "patchtst", "timesnet", "tcn")
_ON_WINDOWS = ("sub_pca", "kmeans", "matrix_profile", "chronos")
_DEVELOPED_ON = {
    "MSL": {"recommended": "MSL's streams"},
    "SMAP": {"recommended": "earlier designs' totals on SMAP"} | dict.fromkeys(_ON_WINDOWS, "SMAP's streams"),
    "NAB": {"recommended": "half of NAB's series"},
    "SKAB": {"recommended": "half of SKAB's series"},
    "ASD": dict.fromkeys(("recommended", *_NETWORKS, *_ON_WINDOWS), "half of ASD's series"),
}
"""By benchmark and built-in detector, the part of it on which the design or the defaults were chosen."""


@dataclass(frozen=True)
class PublishedMethod:
    name: str
    found: int
    missed: int
    false_alarms: int
    count_f: float
    event_f: float | None
    """None if the time in false alarm is not known. It is then at most `count_f`."""
    note: str

    @property
    def bound(self) -> str:
        """What stands for its event F if that is not known."""
        return f"≤{number(self.count_f)}" if self.event_f is None else ""


@cache
def _published(file: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name(file))


@cache
def _streams() -> dict[str, tuple[str, int]]:
    """Return the spacecraft and the number of events of each of NASA's streams."""
    rows = _published("published_smap_msl.csv").itertuples()
    return {row.stream: (row.spacecraft, row.found + row.missed) for row in rows}


def benchmark_of(series: SeriesResult) -> str | None:
    """Return SMAP, MSL, NAB, SKAB or ASD, or None for any other series."""
    targets = series.standing.record.scored_channels
    if series.name in _streams() and targets == ["telemetry"]:
        return _streams()[series.name][0]
    known = (name for name, (names, target) in _NAMES.items() if target in targets and re.fullmatch(names, series.name))
    return next(known, None)


def published_methods(board: Leaderboard) -> list[PublishedMethod]:
    """Return the methods that were published on exactly these series and events, best first."""
    benchmarks = set(map(benchmark_of, board.series))
    if benchmarks <= {"SMAP", "MSL"}:
        if any(series.events != _streams()[series.name][1] for series in board.series):
            return []
        rows = _published("published_smap_msl.csv")
        rows = rows[rows["stream"].isin([series.name for series in board.series])]
        totals = rows.groupby("method", as_index=False)[["found", "missed", "false_alarms"]].sum().assign(event_f=None)
    elif len(benchmarks) == 1 and len(board.series) == _SERIES_IN_ALL.get(str(*benchmarks)):
        rows = _published("published_totals.csv")
        totals = rows[rows["benchmark"].isin(benchmarks) & (rows["found"] + rows["missed"] == board.events)]
    else:
        return []
    methods = []
    for row in totals.itertuples():
        counts, event_f = (row.found, row.missed, row.false_alarms), row.event_f if board.beta == 0.5 else None
        note = _NOTES[str(benchmark_of(board.series[0]))]
        methods.append(PublishedMethod(row.method, *counts, count_f(*counts, board.beta), event_f, note))
    return sorted(methods, key=lambda each: -(each.count_f if each.event_f is None else each.event_f))


def development_of(entry: Contestant) -> list[str]:
    """Return the parts of the benchmarks among the entry's series on which it, or a member, was developed."""
    names = [entry.detector, *(member.detector for member in (entry.described.members if entry.described else []))]
    parts = [(benchmark, own[name]) for benchmark, own in _DEVELOPED_ON.items() for name in names if name in own]
    present = set(map(benchmark_of, entry.series)) if parts else set()
    return [part for benchmark, part in parts if benchmark in present]


def development_notes(entries: Iterable[Contestant]) -> list[str]:
    """Return the note that explains the mark `developed here`, if any entry has it."""

    def joined(places: Iterable[str]) -> str:
        return " and on ".join(", on ".join(dict.fromkeys(places)).rsplit(", on ", 1))

    parts = {
        detector: joined(part for entry in own for part in development_of(entry))
        for detector, own in grouped(entries, lambda entry: entry.detector).items()
    }
    clauses = [
        f"{', '.join(names)} {'were' if len(names) > 1 else 'was'} developed on {text}"
        for text, names in grouped(parts, parts.get).items()
        if text
    ]
    return [f"An entry that was developed here has an optimistic figure: {'; '.join(clauses)}."] if clauses else []
