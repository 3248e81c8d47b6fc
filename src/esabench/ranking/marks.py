"""Marks: what sets an entry apart from the others in a ranking, beside its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from esabench.probe.supervision import any_learns
from esabench.ranking.leaderboard import Contestant
from esabench.ranking.standings import Entry
from esabench.store.runs import StoredRun


@dataclass(frozen=True)
class Mark:
    text: str
    """What stands in the entry's row."""
    note: str
    """What stands once under the table."""


_SUPERVISED = Mark(
    "supervised", "A supervised entry learns from the labelled anomalies of the training rows, which the others do not."
)
_SUPERVISION_UNKNOWN = Mark(
    "supervision unknown",
    "Supervision is unknown for alarms made elsewhere, for a plug-in's runs of an earlier release, and for a plug-in "
    "that reads labels and could not be probed; such a plug-in may set learns_from_labels to True or False.",
)
SWEEP_NOTE = (
    "This is a sweep over the test split: the best of these settings is an optimistic figure. "
    "Choose settings with `esabench tune` or split=validation."
)
_TUNED_NOTE = (
    "A tuned entry is the best of that many settings, on other rows than these. An entry without such a mark ran "
    "with one setting."
)
_REFITTED_NOTE = (
    "A refitted entry is fitted again through the test span. It has seen the earlier test rows and their labels, "
    "which the others have not."
)


def refit_every(runs: Sequence[StoredRun]) -> str | None:
    """Return an entry's `refit_every` as it was written, or None if it was fitted once."""
    return runs[0].config.get("refit_every") if runs else None


def learns_from_labels(runs: Sequence[StoredRun]) -> bool | None:
    """Return whether any finished run learned from labelled anomalies. None if that is unknown, or none finished."""
    return any_learns([run.record.learns_from_labels for run in runs if run.ok] or [None])


def marks_of(entry: Entry | Contestant) -> list[Mark]:
    marks, runs, choice = [], entry.runs, entry.choice
    if choice.is_on_test:
        marks.append(Mark(f"1 of {choice.settings:,} on test", SWEEP_NOTE))
    elif choice.settings > 1:
        marks.append(Mark(f"tuned: 1 of {choice.settings:,}", _TUNED_NOTE))
    if interval := refit_every(runs):
        marks.append(Mark(f"refitted every {interval}", _REFITTED_NOTE))
    learns = learns_from_labels(runs)
    if learns is not False and any(run.ok for run in runs):
        marks.append(_SUPERVISED if learns else _SUPERVISION_UNKNOWN)
    return marks
