"""A vote among detectors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from esabench.data.telemetry import Telemetry
from esabench.errors import require


@dataclass(eq=False)
class Member:
    name: str
    model: Any
    threshold: Any


class Ensemble:
    """A row's score is the number of members that flag it, divided by the votes needed, so 1 is an alarm.

    If every member names channels, the votes are counted on each channel. Otherwise they are counted on whole rows.

    Parameters
    ----------
    members, votes
        The detectors that vote, and how many must flag a row: "any", "all" or a number.

    Examples
    --------
    >>> esabench.run("ensemble", "mission=demo", "detector.model.members=[hbos,pcc]", "detector.model.votes=all")
    """

    def __init__(self, members: list[Member], votes: str | int = "any") -> None:
        require(
            isinstance(members, list) and members and all(isinstance(member, Member) for member in members),
            "An ensemble needs a list of detectors; set detector.model.members=[hbos,pcc].",
        )
        require(
            votes in ("any", "all") or (type(votes) is int and 1 <= votes <= len(members)),
            f"detector.model.votes must be any, all or a number from 1 to {len(members)}, not {votes!r}.",
        )
        self.members, self.votes = members, votes

    @property
    def votes_needed(self) -> int:
        if self.votes == "any":
            return 1
        return len(self.members) if self.votes == "all" else int(self.votes)

    def fit(self, train: Telemetry) -> None:
        """Do nothing. The pipeline fits each member as a detector of its own."""

    def score(self, test: Telemetry) -> np.ndarray:
        """Return the scores, once the members are fitted."""
        return self.tally(member.threshold.flags(member.model.score(test), test) for member in self.members)

    def tally(self, flags_by_member: Iterable[np.ndarray]) -> np.ndarray:
        """Return the scores for the members' flags, each of the shape (rows,) or (rows, targets)."""
        every = [np.asarray(flags, bool) for flags in flags_by_member]
        if any(flags.ndim == 1 for flags in every):
            every = [flags if flags.ndim == 1 else np.asarray(flags.any(axis=1)) for flags in every]
        scores = np.zeros(every[0].shape, np.float32, order="F")
        for flags in every:
            scores += flags
        scores /= self.votes_needed
        return scores
