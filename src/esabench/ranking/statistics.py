"""How sure a leaderboard is: ranks, wins, intervals and tests, all with the series as the unit."""

import numpy as np

from esabench.metrics.ranking import rank
from esabench.ranking.leaderboard import Contestant, Leaderboard, event_f
from esabench.ranking.standings import natural

RESAMPLES, LEVEL, SIGNIFICANCE = 2000, 0.95, 0.05
_MOST_FOR_AN_EXACT_TEST = 50


def ranks_by_series(board: Leaderboard) -> np.ndarray:
    """Return series x rivals, by the five-aspect ranking. Ties share their mean rank.

    Entries that find nothing on a series tie for its last place. A series without events has no ranking, and no row.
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
    return np.array(rows, float).reshape(len(rows), len(rivals))


def mean_ranks(board: Leaderboard) -> dict[Contestant, float]:
    """Return each rival's mean rank. It is empty if no series has events."""
    ranks = ranks_by_series(board)
    return dict(zip(board.rivals, ranks.mean(axis=0).tolist())) if len(ranks) else {}


def win_rate(mean_rank: float, rivals: int) -> float | None:
    """Return the share of pairwise comparisons that an entry wins, from its mean rank. A tie is half a win."""
    return (rivals - mean_rank) / (rivals - 1) if rivals > 1 else None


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
