"""Event F in each training phase."""

from collections.abc import Sequence

from esabench.ranking.current import settings_of
from esabench.ranking.standings import Entry, Standing, natural
from esabench.report.tables.numbers import SCORE
from esabench.report.tables.table import Column, Table, f_note


def phase_table(standing: Standing, everything: Sequence[Standing]) -> Table | None:
    """Return a row for each detector, over the phases that share this ranking's test set; None if only one does."""
    shared = ("mission", "channels", "comparable")
    phases = [
        other
        for other in everything
        if all(getattr(other.record, key) == getattr(standing.record, key) for key in shared)
    ]
    if len(phases) < 2:
        return None
    phases.sort(key=lambda phase: natural(phase.record.phase))
    names = [phase.record.phase for phase in phases]

    rows, notes = {}, [f_note(standing.beta)]
    for detector in dict.fromkeys(entry.detector for phase in reversed(phases) for entry in phase.ranked):
        chosen = _most_alike([[entry for entry in phase.ranked if entry.detector == detector] for phase in phases])
        rows[detector] = chosen
        variants = [
            f"{entry.label} in {name}" for name, entry in zip(names, chosen) if entry and entry.label != detector
        ]
        if variants:
            notes.append(f"The row of {detector} shows {'; '.join(variants)}.")
    columns = [Column("detector", rows)]
    for name, entries in zip(names, zip(*rows.values())):
        means = [entry.metrics["event_f"] if entry else None for entry in entries]
        columns.append(Column(name, means, SCORE, max, [entry.values("event_f") if entry else [] for entry in entries]))
    return Table("Event F by phase", columns, notes)


def _most_alike(by_phase: Sequence[Sequence[Entry]]) -> list[Entry | None]:
    """Return one of a detector's ranked entries for each phase, such that their settings differ least.

    If several choices differ equally little, as after a sweep, the last phase's best entry is taken.
    """

    def distance_to_all(entry: Entry) -> int:
        return sum(min(_distance(entry, other) for other in entries) for entries in by_phase if entries)

    last = next(entries for entries in reversed(by_phase) if entries)
    reference = min(last, key=distance_to_all)
    return [min(entries, key=lambda entry: _distance(entry, reference), default=None) for entries in by_phase]


def _distance(first: Entry, second: Entry) -> int:
    """Return the number of settings in which two entries differ. A different look-ahead counts more than all."""
    ours, theirs = settings_of(first.runs[0]), settings_of(second.runs[0])
    keys = {*ours, *theirs}
    differing = sum(ours.get(key) != theirs.get(key) for key in keys)
    return differing if first.look_ahead == second.look_ahead else differing + len(keys)
