"""Marks: what sets an entry apart from the others in a ranking, beside its scores."""

from collections.abc import Sequence
from dataclasses import dataclass

from esabench.probe.supervision import any_learns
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


def learns_from_labels(runs: Sequence[StoredRun]) -> bool | None:
    """Return whether any finished run learned from labelled anomalies. None if that is unknown, or none finished."""
    return any_learns([run.record.learns_from_labels for run in runs if run.ok] or [None])


def marks_of(runs: Sequence[StoredRun]) -> list[Mark]:
    """Return the marks of the entry that has these runs."""
    marks = []
    learns = learns_from_labels(runs)
    if learns is not False and any(run.ok for run in runs):
        marks.append(_SUPERVISED if learns else _SUPERVISION_UNKNOWN)
    return marks
