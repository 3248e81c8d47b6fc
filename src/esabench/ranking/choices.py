"""Among how many settings an entry was chosen, and whether on test rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from esabench.store.runs import StoredRun
from esabench.store.winners import chosen_from


@dataclass(frozen=True)
class Choice:
    settings: int = 1
    is_on_test: bool = False


def choices(entries: Sequence[Sequence[StoredRun]]) -> list[Choice]:
    """Return the choice behind each entry of one ranking, given each entry's runs.

    A search's winner was chosen among its trials. Where a detector has several untuned entries on a test set, or
    several winners, whichever is reported has been chosen on test rows, among the settings of them all.
    """
    searched = [max(chosen_from(run) or 0 for run in runs) for runs in entries]
    kinds = [(runs[0].detector, bool(trials)) for runs, trials in zip(entries, searched)]
    is_tested = [runs[0].record.split == "test" and any(run.ok for run in runs) for runs in entries]
    tested: Counter[tuple[str, bool]] = Counter()
    settings: Counter[tuple[str, bool]] = Counter()
    for kind, trials, counts in zip(kinds, searched, is_tested):
        tested[kind] += counts
        settings[kind] += counts * max(trials, 1)
    return [
        Choice(settings[kind], True) if counts and tested[kind] > 1 else Choice(max(trials, 1))
        for kind, trials, counts in zip(kinds, searched, is_tested)
    ]


def widest(found: Iterable[Choice]) -> Choice:
    """Return the choice behind an entry that has one on each of several series."""
    every = [Choice(), *found]
    return Choice(max(each.settings for each in every), any(each.is_on_test for each in every))
