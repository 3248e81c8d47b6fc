"""How sure an order is: mean ranks, intervals, and tests of the differences in event F between two entries."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from esabench.metrics.ranking import rank
from esabench.metrics.uncertainty import FEWEST_EVENTS, swap_test
from esabench.ranking.leaderboard import Contestant, Leaderboard, event_f
from esabench.ranking.standings import Entry, Standing, grouped, natural

RESAMPLES, LEVEL, SIGNIFICANCE = 2000, 0.95, 0.05
_MOST_FOR_AN_EXACT_TEST = 50
MOST_ENTRIES = 20


Member = TypeVar("Member", Entry, Contestant)


def mean_ranks(board: Leaderboard) -> dict[Contestant, float]:
    """Return each rival's mean rank over the series that have events. It is empty if none has.

    Ties on a series share their mean rank, and entries that find nothing there tie for its last place.
    """
    rows, rivals = [], board.rivals
    for position, series in enumerate(board.series):
        if not series.events:
            continue
        metrics = [entry.metrics for each in rivals if (entry := each.finished[position])]
        results = {str(number): own if own["detected_events"] else {} for number, own in enumerate(metrics)}
        first_ranks = {int(place.name): place.rank for place in rank(results, series.standing.decimals)}
        tied = list(first_ranks.values())
        rows.append([first_ranks[number] + (tied.count(first_ranks[number]) - 1) / 2 for number in range(len(rivals))])
    return dict(zip(rivals, np.mean(rows, axis=0).tolist())) if rows else {}


class Resamples:
    """Draws of the series with replacement. Every entry gets the same ones, so differences are paired."""

    def __init__(self, board: Leaderboard) -> None:
        count = len(board.series)
        weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        # Draws go to the series by name, so that every command gives one interval, in whatever order it has them.
        by_name = sorted(range(count), key=lambda position: natural(board.series[position].name))
        weights = weights[:, np.argsort(by_name)]
        with_events = weights[weights @ [series.events for series in board.series] > 0].astype(float)
        self._is_defined = count > 1 and len(with_events) > 0
        self._draws = {each: event_f(with_events @ each.counts, board.beta) for each in board.contestants}

    def interval(self, contestant: Contestant, minus: Contestant | None = None) -> tuple[float | None, float | None]:
        """Return the interval of an entry's pooled event F, or of its lead over another's."""
        if not self._is_defined or contestant.failed or (minus and minus.failed):
            return None, None
        draws = self._draws[contestant] - self._draws[minus] if minus else self._draws[contestant]
        low, high = np.quantile(draws, [0.5 - LEVEL / 2, 0.5 + LEVEL / 2])
        return float(low), float(high)


def signed_rank_p(differences: np.ndarray) -> float:
    """Return the two-sided p of Wilcoxon's signed-rank test. Differences of 0 are left out, and ties share a rank.

    It is exact up to 50 differences, and by the normal approximation above that.
    """
    from scipy.stats import rankdata, wilcoxon  # Importing it takes half a second.

    differences = differences[differences != 0]
    ranks = rankdata(np.abs(differences))
    if len(ranks) > _MOST_FOR_AN_EXACT_TEST or 0 < len(ranks) == len(set(ranks)):
        return float(wilcoxon(differences).pvalue)
    # With ties, SciPy tries every choice of signs up to 13 differences, which takes seconds, and approximates beyond.
    smaller_sum = min(ranks[differences > 0].sum(), ranks[differences < 0].sum())
    chances = np.ones(1)  # Of each sum of doubled ranks, if every sign is a toss of a coin.
    for doubled in np.rint(2 * ranks).astype(int):
        chances = (np.pad(chances, (0, doubled)) + np.pad(chances, (doubled, 0))) / 2
    return min(2 * float(chances[: round(2 * smaller_sum) + 1].sum()), 1.0)


def holm(values: list[float]) -> list[float]:
    """Return p-values corrected by Holm's step-down method, in the order given."""
    corrected, highest = [1.0] * len(values), 0.0
    for step, position in enumerate(np.argsort(values, kind="stable")):
        highest = max(highest, min((len(values) - step) * values[position], 1.0))
        corrected[position] = highest
    return corrected


def representatives(entries: Sequence[Member]) -> list[Member]:
    """Return the first entry of every detector, and others up to MOST_ENTRIES in all, in the order given.

    So a sweep over one detector's settings pushes no other detector out of a figure.
    """
    firsts: set[Member] = {own[0] for own in grouped(entries, lambda entry: entry.detector).values()}
    others: list[Member] = [entry for entry in entries if entry not in firsts]
    kept = {*firsts, *others[: max(MOST_ENTRIES - len(firsts), 0)]}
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


def differences_in_ranking(standing: Standing, entries: Sequence[Entry]) -> list[Difference]:
    """Return the difference between every two of these finished entries, with blocks of time as the unit."""
    bootstrap, differences = standing.bootstrap, []
    resampled = {entry: bootstrap.resampled(entry.blocks, standing.beta) for entry in entries}
    for first, second in itertools.combinations(entries, 2):
        low, high = bootstrap.interval(resampled[first].f - resampled[second].f)
        p = swap_test(resampled[first], resampled[second], standing.beta)
        scores = first.metrics["event_f"], second.metrics["event_f"]
        differences.append(Difference(first.label, second.label, *scores, low, high, p, int(first.metrics["events"])))
    return differences


def differences_on_leaderboard(board: Leaderboard, contestants: Sequence[Contestant]) -> list[Difference]:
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
