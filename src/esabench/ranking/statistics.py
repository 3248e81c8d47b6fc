"""How sure an order is: mean ranks, intervals, and tests of the differences between two entries."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from esabench.metrics.uncertainty import FEWEST_EVENTS, swap_test
from esabench.ranking.leaderboard import Contestant, Leaderboard, pooled
from esabench.ranking.objective import limits, places
from esabench.ranking.seeds import Ends, p_with_seeds, widened
from esabench.ranking.standings import Entry, Standing, grouped, natural

RESAMPLES, LEVEL, SIGNIFICANCE = 2000, 0.95, 0.05
_MOST_FOR_AN_EXACT_TEST = 50
MOST_ENTRIES = 20
_RESAMPLED = ("event_f", "event_precision", "event_recall")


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
        counted = [series.counts_for(metric) for series in board.series]
        weights = weights[weights @ counted > 0].astype(float)
        self._metric, self._draws = metric, {}
        for each in board.contestants if sum(counted) > 1 else []:
            if (terms := each.terms(metric)) is not None:
                self._draws[each] = pooled(metric, weights @ terms, board.beta)

    def interval(self, *one_or_two: Contestant) -> Ends:
        """Return the interval of an entry's pooled value, or of its lead over a second entry's."""
        if not all(each in self._draws for each in one_or_two):
            return None, None
        draws = _first_minus_second([self._draws[each] for each in one_or_two])
        ends = np.quantile(draws, [0.5 - LEVEL / 2, 0.5 + LEVEL / 2]).tolist()
        return _over_seeds_too(one_or_two, self._metric, ends, LEVEL)


def interval_in_ranking(standing: Standing, metric: str, *one_or_two: Entry) -> Ends:
    """Return the interval of a finished entry's metric, or of its lead over a second entry's.

    Event F, precision and recall are resampled over blocks of time. Any other metric has only its seeds.
    """
    if metric in _RESAMPLED and len(one_or_two) == 1:
        return resampled_intervals(standing, one_or_two[0])[metric]
    bootstrap, ends = standing.bootstrap, None
    if metric == "event_f":
        ends = bootstrap.lead(one_or_two[0].blocks, one_or_two[1].blocks, standing.beta)
    return _over_seeds_too(one_or_two, metric, ends, bootstrap.level)


def resampled_intervals(standing: Standing, entry: Entry) -> dict[str, Ends]:
    """Return a finished entry's intervals of event F, precision and recall, which share one set of resamples."""
    ends, level = standing.bootstrap.intervals(entry.blocks, standing.beta), standing.bootstrap.level
    return {
        name: _over_seeds_too([entry], name, [ends[f"{name}_low"], ends[f"{name}_high"]], level) for name in _RESAMPLED
    }


def _over_seeds_too(one_or_two: Sequence[Member], metric: str, ends: Sequence[Any] | None, level: float) -> Ends:
    """Return the interval with the seeds' luck taken in. That of a built-in metric stays within its limits."""
    values = [each.metrics.get(metric) for each in one_or_two]
    if None in values or (ends and None in ends):
        return None, None
    low, high = widened(_first_minus_second(values), ends, [each.values(metric) for each in one_or_two], level)
    if low is None or high is None:
        return None, None
    least, most = limits(metric)
    return max(low, least if len(one_or_two) == 1 else least - most), min(high, most)


def _first_minus_second(one_or_two: Sequence[Any]) -> Any:
    return one_or_two[0] - sum(one_or_two[1:])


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

    So a sweep over one detector's settings pushes no other detector out of a figure. The runner-up is always kept,
    since it decides whether first place is clear.
    """
    firsts: set[Member] = {own[0] for own in grouped(entries, lambda entry: entry.detector).values()}
    others: list[Member] = [entry for entry in entries if entry not in firsts]
    kept = {*firsts, *entries[:2], *others[: max((most or MOST_ENTRIES) - len(firsts), 0)]}
    return [entry for entry in entries if entry in kept]


@dataclass(frozen=True)
class SeriesDuel:
    """How two entries' values compare series by series."""

    higher: int
    lower: int
    """The numbers of series on which the first has the higher and the lower value."""
    signed_ranks: float
    """Above 0 if Wilcoxon's test leans to the first having the higher values."""

    @classmethod
    def of(cls, leads: np.ndarray) -> "SeriesDuel":
        from scipy.stats import rankdata

        leads = leads[leads != 0]
        return cls(int((leads > 0).sum()), int((leads < 0).sum()), float(np.sign(leads) @ rankdata(np.abs(leads))))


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
    series: SeriesDuel | None = None
    """None on one test set."""

    @property
    def lead(self) -> float:
        return self.first_value - self.second_value

    @property
    def has_enough_events(self) -> bool:
        return self.events >= FEWEST_EVENTS


def differences_in_ranking(standing: Standing, entries: Sequence[Entry]) -> list[Difference]:
    """Return the difference between every two of these finished entries, over blocks of time and seeds."""
    bootstrap, metric, differences = standing.bootstrap, standing.objective.name, []
    resampled = {entry: bootstrap.resampled(entry.blocks, standing.beta) for entry in entries if metric == "event_f"}
    for pair in itertools.combinations(entries, 2):
        (first, second), (ours, theirs), ends, p = pair, _values(pair, metric), None, None
        if resampled:
            ends = bootstrap.interval(resampled[first].f - resampled[second].f)
            p = swap_test(resampled[first], resampled[second], standing.beta)
        low, high = _over_seeds_too(pair, metric, ends, bootstrap.level)
        p = p_with_seeds(ours - theirs, p, [entry.values(metric) for entry in pair])
        differences.append(
            Difference(first.label, second.label, ours, theirs, low, high, p, int(first.metrics["events"]))
        )
    return differences


def differences_on_leaderboard(board: Leaderboard, contestants: Sequence[Contestant]) -> list[Difference]:
    """Return the difference between every two of these entries, over series and seeds.

    p is from Wilcoxon's signed-rank test of their values by series. An entry whose value is undefined has no p.
    """
    metric = board.objective.name
    counted = np.array([series.counts_for(metric) for series in board.series])

    def on_each_series(each: Contestant) -> np.ndarray | None:
        terms = each.terms(metric)
        return None if terms is None else pooled(metric, terms[:, counted], board.beta)

    by_series = {each: values for each in contestants if (values := on_each_series(each)) is not None}
    # The test weighs every series alike, so it takes each seed's mean over them, and not its pooled value.
    by_seed = {each: [fmean(own) for own in map(on_each_series, each.by_seed) if own is not None] for each in by_series}
    resamples, differences = Resamples(board, metric), []
    for pair in itertools.combinations(contestants, 2):
        (first, second), (ours, theirs), p, duel = pair, _values(pair, metric), math.nan, None
        if first in by_series and second in by_series:
            leads = np.round(by_series[first] - by_series[second], 9)  # Rounding noise must not break a tie.
            p = p_with_seeds(fmean(leads), signed_rank_p(leads), [by_seed[first], by_seed[second]])
            duel = SeriesDuel.of(leads)
        low, high = resamples.interval(first, second)
        differences.append(Difference(first.label, second.label, ours, theirs, low, high, p, board.events, duel))
    return differences


def _values(pair: Sequence[Member], metric: str) -> list[float]:
    """Return the entries' values, with NaN for one that is undefined."""
    return list(np.array([each.metrics.get(metric) for each in pair], float).tolist())
