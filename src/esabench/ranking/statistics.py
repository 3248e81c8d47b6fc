"""How sure an order is: mean ranks, intervals, and tests of the differences between two entries."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import TypeVar

import numpy as np

from esabench.metrics.uncertainty import FEWEST_EVENTS, swap_test
from esabench.ranking.leaderboard import Contestant, Leaderboard, pooled
from esabench.ranking.objective import places
from esabench.ranking.standings import Entry, Standing, grouped, natural

RESAMPLES, LEVEL, SIGNIFICANCE = 2000, 0.95, 0.05
_MOST_FOR_AN_EXACT_TEST = 50
MOST_ENTRIES = 20


Member = TypeVar("Member", Entry, Contestant)


def mean_ranks(board: Leaderboard) -> dict[Contestant, float]:
    """Return each rival's mean rank over the series that count for the leaderboard's metric. Empty if none does.

    Ties on a series share their mean rank. Under the five aspects, entries that find nothing there tie for last place.
    """
    rows, rivals = [], board.rivals
    for position, series in enumerate(board.series):
        if not series.counts_for(board.objective.name):
            continue
        metrics = [entry.metrics for each in rivals if (entry := each.finished[position])]
        results = {str(i): own if board.rank_by or own["detected_events"] else {} for i, own in enumerate(metrics)}
        first_ranks = {int(place.name): place.rank for place in places(results, board.rank_by, board.decimals)}
        tied = Counter(first_ranks.values())
        rows.append([first_ranks[number] + (tied[first_ranks[number]] - 1) / 2 for number in range(len(rivals))])
    return dict(zip(rivals, np.mean(rows, axis=0).tolist())) if rows else {}


class Resamples:
    """A metric on draws of the series with replacement. Every entry gets the same ones, so differences are paired."""

    def __init__(self, board: Leaderboard, metric: str) -> None:
        count = len(board.series)
        weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        # Draws go to the series by name, so that every command gives one interval, in whatever order it has them.
        by_name = sorted(range(count), key=lambda position: natural(board.series[position].name))
        weights = weights[:, np.argsort(by_name)]
        weights = weights[weights @ [series.counts_for(metric) for series in board.series] > 0].astype(float)
        self._draws = {}
        for each in board.contestants if count > 1 else []:
            if (terms := each.terms(metric)) is not None:
                self._draws[each] = pooled(metric, weights @ terms, board.beta)

    def interval(self, contestant: Contestant, minus: Contestant | None = None) -> tuple[float | None, float | None]:
        """Return the interval of an entry's pooled value, or of its lead over another's."""
        if contestant not in self._draws or (minus and minus not in self._draws):
            return None, None
        draws = self._draws[contestant] - self._draws[minus] if minus else self._draws[contestant]
        low, high = np.quantile(draws, [0.5 - LEVEL / 2, 0.5 + LEVEL / 2])
        return float(low), float(high)


def t_test(first: Sequence[float], second: Sequence[float], level: float) -> tuple[float | None, float | None, float]:
    """Return the interval of the difference between two means over seeds, and the two-sided p of Welch's t-test.

    A single value is taken as exact. If neither side varies, there is no interval, and p is NaN.
    """
    varying = [values for values in (first, second) if len(set(values)) > 1]
    if not (varying and first and second):
        return None, None, math.nan
    from scipy.stats import t

    variances = np.array([variance(values) / len(values) for values in varying])
    freedom = variances.sum() ** 2 / (variances**2 / [len(values) - 1 for values in varying]).sum()
    difference, error = fmean(first) - fmean(second), math.sqrt(variances.sum())
    low, high = t.interval(level, freedom, difference, error)
    return float(low), float(high), float(2 * t.sf(abs(difference) / error, freedom))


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
    """Return p-values corrected by Holm's step-down method, in the order given. NaN, for no test, stays NaN."""
    corrected, highest, tests = [math.nan] * len(values), 0.0, sum(not math.isnan(p) for p in values)
    for step, position in enumerate(np.argsort(values, kind="stable")[:tests]):
        highest = max(highest, min((tests - step) * values[position], 1.0))
        corrected[position] = highest
    return corrected


def representatives(entries: Sequence[Member], most: int | None = None) -> list[Member]:
    """Return the first entry of every detector, and others up to `most` or MOST_ENTRIES in all, in the order given.

    So a sweep over one detector's settings pushes no other detector out of a figure.
    """
    firsts: set[Member] = {own[0] for own in grouped(entries, lambda entry: entry.detector).values()}
    others: list[Member] = [entry for entry in entries if entry not in firsts]
    kept = {*firsts, *others[: max((most or MOST_ENTRIES) - len(firsts), 0)]}
    return [entry for entry in entries if entry in kept]


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    first_value: float
    second_value: float
    low: float | None
    high: float | None
    """`low` and `high` are the ends of the paired interval of the first's value minus the second's."""
    p: float
    """Two-sided, and not corrected for other pairs."""
    events: int

    @property
    def lead(self) -> float:
        return self.first_value - self.second_value

    @property
    def has_enough_events(self) -> bool:
        return self.events >= FEWEST_EVENTS


def differences_in_ranking(standing: Standing, entries: Sequence[Entry]) -> list[Difference]:
    """Return the difference between every two of these finished entries.

    For event F, blocks of time are the unit. Any other metric is stored only for the whole span, so seeds are.
    """
    bootstrap, metric, differences = standing.bootstrap, standing.objective.name, []
    resampled = {entry: bootstrap.resampled(entry.blocks, standing.beta) for entry in entries if metric == "event_f"}
    for first, second in itertools.combinations(entries, 2):
        if resampled:
            low, high = bootstrap.interval(resampled[first].f - resampled[second].f)
            p = swap_test(resampled[first], resampled[second], standing.beta)
        else:
            low, high, p = t_test(first.values(metric), second.values(metric), bootstrap.level)
        differences.append(_difference(first, second, metric, low, high, p, int(first.metrics["events"])))
    return differences


def differences_on_leaderboard(board: Leaderboard, contestants: Sequence[Contestant]) -> list[Difference]:
    """Return the difference between every two of these entries, with the series as the unit.

    p is from Wilcoxon's signed-rank test of their values by series. An entry whose value is undefined has no p.
    """
    metric, by_series = board.objective.name, {}
    counted = np.array([series.counts_for(metric) for series in board.series])
    for each in contestants:
        if (terms := each.terms(metric)) is not None:
            by_series[each] = pooled(metric, terms[counted], board.beta)
    resamples, differences = Resamples(board, metric), []
    for first, second in itertools.combinations(contestants, 2):
        p = math.nan
        if first in by_series and second in by_series:
            p = signed_rank_p(np.round(by_series[first] - by_series[second], 9))  # Rounding noise must not break a tie.
        low, high = resamples.interval(first, minus=second)
        differences.append(_difference(first, second, metric, low, high, p, board.events))
    return differences


def _difference(
    first: Member, second: Member, metric: str, low: float | None, high: float | None, p: float, events: int
) -> Difference:
    ours, theirs = np.array([first.metrics.get(metric), second.metrics.get(metric)], float).tolist()
    return Difference(first.label, second.label, ours, theirs, low, high, p, events)
