"""Notes under a table: whether the data's preparation read ahead, and the runs' warnings."""

import re
from collections import defaultdict
from collections.abc import Sequence

from esabench.errors import listing
from esabench.ranking.leaderboard import Contestant
from esabench.ranking.standings import Entry, Standing

PREPARATION_NOTE = (
    "The official preparation (mission.causal=false) reads ahead for every entry: the test labels put short events "
    "back on the grid, monotonic channels are differenced one sample ahead, and training and test share a row."
)
_MOST_KINDS, _MOST_NAMED = 10, 3
# The name that a warning begins with, and each word that has a digit or is part of a path.
_PARTICULARS = re.compile(r"^[^:]*: |\S*[\d/]\S*")


def preparation_notes(standing: Standing) -> list[str]:
    return [] if standing.is_causal else [PREPARATION_NOTE]


def ranking_warnings(entries: Sequence[Entry]) -> list[str]:
    """Return a line for each warning. One that several entries have is given once."""
    labels = defaultdict(list)
    for entry in entries:
        for warning in entry.warnings:
            labels[warning].append(entry.label)
    return [f"Warning for {_who(warned, len(entries))}: {warning}" for warning, warned in labels.items()]


def leaderboard_warnings(contestants: Sequence[Contestant]) -> list[str]:
    """Return a line for each kind of warning. Warnings are of one kind if only their names and numbers differ."""
    by_kind: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for each in contestants:
        for series, entry in zip(each.series, each.entries):
            for warning in entry.warnings if entry else []:
                by_kind[_PARTICULARS.sub("", warning)].append((each.label, series.name, warning))
    notes = []
    for found in by_kind.values():
        labels, names, warnings = (list(dict.fromkeys(column)) for column in zip(*found))
        where = listing(names, _MOST_NAMED)
        if len(names) > 1 and len(warnings) > 1:
            where += f", as on {names[0]}"
        notes.append(f"Warning for {_who(labels, len(contestants))} on {where}: {warnings[0]}")
    if len(notes) > _MOST_KINDS:
        notes[_MOST_KINDS:] = [f"{len(notes) - _MOST_KINDS} more kinds of warning are in esabench.results()."]
    return notes


def _who(labels: Sequence[str], among: int) -> str:
    return "every entry" if len(labels) == among > 1 else listing(labels)
