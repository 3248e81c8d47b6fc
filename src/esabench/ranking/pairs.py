"""How two entries differ in event F, in a ranking or on a leaderboard."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from esabench.metrics.uncertainty import FEWEST_EVENTS, Bootstrap, swap_test
from esabench.ranking import statistics
from esabench.ranking.leaderboard import Contestant, Leaderboard, event_f
from esabench.ranking.standings import Entry, Standing

MOST_ENTRIES = 20


class HasDetector(Protocol):
    @property
    def detector(self) -> str: ...


Member = TypeVar("Member", bound=HasDetector)


def representatives(entries: Sequence[Member]) -> list[Member]:
    """Return the first entry of every detector, and others up to MOST_ENTRIES in all, in the order given.

    So a sweep over one detector's settings pushes no other detector out of a figure.
    """
    firsts: dict[str, Member] = {}
    for entry in entries:
        firsts.setdefault(entry.detector, entry)
    others = [entry for entry in entries if entry is not firsts[entry.detector]]
    kept = {*firsts.values(), *others[: max(MOST_ENTRIES - len(firsts), 0)]}
    return [entry for entry in entries if entry in kept]


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    first_event_f: float
    second_event_f: float
    low: float | None
    high: float | None
    """`low` and `high` are the ends of the paired interval of the first's event F minus the second's."""
    p: float
    """Two-sided, and not corrected for other pairs."""
    events: int

    @property
    def lead(self) -> float:
        return self.first_event_f - self.second_event_f

    @property
    def has_enough_events(self) -> bool:
        return self.events >= FEWEST_EVENTS


def bootstrap_of(standing: Standing) -> Bootstrap:
    return Bootstrap(**standing.runs[0].config["bootstrap"])


def in_ranking(standing: Standing, entries: Sequence[Entry]) -> list[Difference]:
    """Return the difference between every two of these finished entries, with blocks of time as the unit."""
    bootstrap, differences = bootstrap_of(standing), []
    resampled = {entry: bootstrap.resampled(entry.blocks, standing.beta) for entry in entries}
    for first, second in itertools.combinations(entries, 2):
        low, high = bootstrap.interval(resampled[first].f - resampled[second].f)
        p = swap_test(resampled[first], resampled[second], standing.beta)
        scores = first.metrics["event_f"], second.metrics["event_f"]
        differences.append(Difference(first.label, second.label, *scores, low, high, p, int(first.metrics["events"])))
    return differences


def every_pair(standing: Standing) -> list[Difference]:
    """Return the difference between every two of the ranking's `representatives`, the better placed first."""
    return in_ranking(standing, representatives(standing.ranked))


def on_leaderboard(board: Leaderboard, first: Contestant, second: Contestant) -> Difference:
    """Return the difference between two entries of a leaderboard. If one lacks a series, there is none."""
    p = math.nan if first.failed or second.failed else statistics.pair_tests(board, [first, second])[0].p
    return pooled_difference(board, statistics.Resamples(board), first, second, p)


def pooled_difference(
    board: Leaderboard, resamples: statistics.Resamples, first: Contestant, second: Contestant, p: float
) -> Difference:
    """Return the difference in pooled event F, with an interval from resampling the series."""
    first_f, second_f = (
        math.nan if each.failed else float(event_f(each.counts.sum(axis=0), board.beta)) for each in (first, second)
    )
    low, high = resamples.interval(first, minus=second)
    events = sum(series.events for series in board.series)
    return Difference(first.label, second.label, first_f, second_f, low, high, p, events)
