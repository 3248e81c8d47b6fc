"""Whether two entries differ, and why an interval and a test may disagree on it."""

import math
from dataclasses import dataclass
from enum import StrEnum
from weakref import WeakKeyDictionary

from esabench.ranking.leaderboard import Leaderboard
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import (
    SIGNIFICANCE,
    Difference,
    differences_in_ranking,
    differences_on_leaderboard,
    holm,
    representatives,
)

FEWEST_SERIES = 6
"""On fewer series than this, even winning them all leaves Wilcoxon's p above 0.05."""


class Disagreement(StrEnum):
    # The interval excludes 0, and the test finds no difference.
    MANY_PAIRS = "many pairs"
    FEW_SERIES = "few series"
    UNEVEN_LEAD = "uneven lead"
    FEW_BLOCKS = "few blocks"
    # The test finds a difference, and the interval holds 0.
    SMALL_WINS = "small wins"
    BORDERLINE = "borderline"
    # Both find one.
    OPPOSITE = "opposite ways"


@dataclass(frozen=True)
class Verdict:
    difference: Difference
    p: float
    """The difference's p, corrected for any other pairs that were tested with it."""

    @property
    def by_test(self) -> bool:
        return self.p < SIGNIFICANCE

    @property
    def by_interval(self) -> bool:
        low, high = self.difference.low, self.difference.high
        return low is not None and high is not None and (low > 0 or high < 0)

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.p)

    @property
    def has_too_few_events(self) -> bool:
        """On a leaderboard, the series are what is resampled, so their events need not be many."""
        return self.difference.series is None and not self.difference.has_enough_events

    @property
    def is_clear(self) -> bool:
        return self.by_test and self.by_interval and not self.disagreement and not self.has_too_few_events

    @property
    def disagreement(self) -> Disagreement | None:
        duel = self.difference.series
        if self.by_test and self.by_interval:
            return Disagreement.OPPOSITE if duel and duel.signed_ranks * self.difference.lead < 0 else None
        if self.by_test:
            return Disagreement.SMALL_WINS if duel else Disagreement.BORDERLINE
        if not self.by_interval:
            return None
        if self.difference.p < SIGNIFICANCE:
            return Disagreement.MANY_PAIRS
        if duel is None:
            return Disagreement.FEW_BLOCKS
        return Disagreement.FEW_SERIES if duel.higher + duel.lower < FEWEST_SERIES else Disagreement.UNEVEN_LEAD


_verdicts: WeakKeyDictionary[Standing | Leaderboard, list[Verdict]] = WeakKeyDictionary()


def every_pair(ranking: Standing | Leaderboard) -> list[Verdict]:
    """Return the verdicts on all pairs of the ranked `representatives`, the better placed of each first."""
    if ranking not in _verdicts:
        if isinstance(ranking, Standing):
            differences = differences_in_ranking(ranking, representatives(ranking.ranked))
        else:
            differences = differences_on_leaderboard(ranking, representatives(ranking.rivals))
        _verdicts[ranking] = list(map(Verdict, differences, holm([each.p for each in differences])))
    return _verdicts[ranking]
