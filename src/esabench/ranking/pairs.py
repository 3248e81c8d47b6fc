"""How two entries differ in event F, in a ranking or on a leaderboard."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from esabench.metrics.uncertainty import FEWEST_EVENTS, swap_test
from esabench.ranking.leaderboard import Contestant, Leaderboard, event_f
from esabench.ranking.standings import Entry, Standing
from esabench.ranking.statistics import Resamples, signed_rank_p

MOST_ENTRIES = 20


Member = TypeVar("Member", Entry, Contestant)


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


def in_ranking(standing: Standing, entries: Sequence[Entry]) -> list[Difference]:
    """Return the difference between every two of these finished entries, with blocks of time as the unit."""
    bootstrap, differences = standing.bootstrap, []
    resampled = {entry: bootstrap.resampled(entry.blocks, standing.beta) for entry in entries}
    for first, second in itertools.combinations(entries, 2):
        low, high = bootstrap.interval(resampled[first].f - resampled[second].f)
        p = swap_test(resampled[first], resampled[second], standing.beta)
        scores = first.metrics["event_f"], second.metrics["event_f"]
        differences.append(Difference(first.label, second.label, *scores, low, high, p, int(first.metrics["events"])))
    return differences


def on_leaderboard(board: Leaderboard, contestants: Sequence[Contestant]) -> list[Difference]:
    """Return the difference between every two of these entries, with the series as the unit.

    p is from Wilcoxon's signed-rank test of their event F by series. An entry that lacks a series has no F and no p.
    """
    has_events = np.array([series.events > 0 for series in board.series])
    by_series = {each: event_f(each.counts[has_events], board.beta) for each in contestants}
    pooled = {each: float(event_f(each.counts.sum(axis=0), board.beta)) for each in contestants if not each.failed}
    resamples, differences = Resamples(board), []
    for first, second in itertools.combinations(contestants, 2):
        leads = np.round(by_series[first] - by_series[second], 9)  # Rounding noise must not break a tie.
        p = math.nan if first.failed or second.failed else signed_rank_p(leads)
        scores = pooled.get(first, math.nan), pooled.get(second, math.nan)
        low, high = resamples.interval(first, minus=second)
        differences.append(Difference(first.label, second.label, *scores, low, high, p, board.events))
    return differences
