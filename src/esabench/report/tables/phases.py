"""Event F in each training phase."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from esabench.ranking.current import settings_of
from esabench.ranking.standings import Entry, Standing, natural
from esabench.report.tables.means import mean_score
from esabench.report.tables.sheet import UNDEFINED, Sheet, f_note, with_best


def phase_sheet(standing: Standing, everything: Sequence[Standing]) -> Sheet | None:
    """Return a row for each detector, over the phases with this standing's test set; None if there is no other."""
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

    rows, notes = [], [f_note(standing.beta)]
    for detector in dict.fromkeys(entry.detector for phase in reversed(phases) for _, entry in phase.ranking):
        chosen = _most_alike([[entry for _, entry in phase.ranking if entry.detector == detector] for phase in phases])
        rows.append([detector, *(mean_score(entry, "event_f") if entry else UNDEFINED for entry in chosen)])
        variants = [
            f"{entry.label} in {name}" for name, entry in zip(names, chosen) if entry and entry.label != detector
        ]
        if variants:
            notes.append(f"The row of {detector} shows {'; '.join(variants)}.")
    sheet = with_best(Sheet("Event F by phase", ["detector", *names], rows, notes), highest=names)
    return replace(sheet, as_released=Sheet(sheet.title, sheet.header, _rows_by_label(phases)))


def _most_alike(by_phase: Sequence[Sequence[Entry]]) -> list[Entry | None]:
    """Return one of a detector's ranked entries for each phase, such that their settings differ least.

    Where that leaves a choice, as after a sweep over every phase, the best of the last phase decides.
    """

    def distance_to_all(entry: Entry) -> int:
        return sum(min(_distance(entry, other) for other in entries) for entries in by_phase if entries)

    last = next(entries for entries in reversed(by_phase) if entries)
    reference = min(last, key=distance_to_all)
    return [min(entries, key=lambda entry: _distance(entry, reference), default=None) for entries in by_phase]


def _distance(first: Entry, second: Entry) -> int:
    """Return the number of settings in which two entries differ. Another look-ahead outweighs them all."""
    ours, theirs = settings_of(first.runs[0]), settings_of(second.runs[0])
    keys = {*ours, *theirs}
    differing = sum(ours.get(key) != theirs.get(key) for key in keys)
    return differing if first.look_ahead == second.look_ahead else differing + len(keys)


def _rows_by_label(phases: Sequence[Standing]) -> list[list[str]]:
    """Return a row for each label, in the order of the last phase's ranking."""
    cells: dict[str, list[str]] = defaultdict(lambda: [UNDEFINED] * len(phases))
    for position, phase in reversed(list(enumerate(phases))):
        for _, entry in phase.ranking:
            cells[entry.label][position] = mean_score(entry, "event_f")
    return [[label, *row] for label, row in cells.items()]
