"""The sentences that say whether first place is clear, and why an interval and a test disagree."""

from collections.abc import Sequence

from esabench.errors import listing
from esabench.metrics.uncertainty import FEWEST_EVENTS
from esabench.ranking.leaderboard import Contestant, Leaderboard
from esabench.ranking.standings import Entry, Standing
from esabench.ranking.verdicts import FEWEST_SERIES, Disagreement, every_pair
from esabench.report.tables.table import interval, number

_MOST_NAMED = 3
REASONS = {
    Disagreement.MANY_PAIRS: "the interval is for this pair alone, while the test is corrected for all pairs",
    Disagreement.FEW_SERIES: f"the two differ on fewer than {FEWEST_SERIES} series, too few for the test",
    Disagreement.UNEVEN_LEAD: "the interval weighs how large the lead is, and the test how steadily it recurs over the "
    "series, which is not steadily enough",
    Disagreement.FEW_BLOCKS: "the lead rests on few blocks of time, which makes the interval too narrow",
    Disagreement.SMALL_WINS: "the test sees that one wins on most series, while the interval weighs how large the lead "
    "is, which a few series decide",
    Disagreement.BORDERLINE: "the lead is at the limit of what the data can show, where the two methods round "
    "differently",
    Disagreement.OPPOSITE: "one wins on most series, and the other by so much on the rest that it leads in all",
}


def first_place_notes(ranking: Standing | Leaderboard) -> list[str]:
    """Return whether first place is clear, whether chance does as well, and which entries' seeds were not varied."""
    ranked = ranking.ranked if isinstance(ranking, Standing) else list(ranking.ranks)
    if len(ranked) < 2:
        return []
    first, objective = ranked[0], ranking.objective
    sentences = [_how_clear(ranking, first.label, len(ranked) - 1)]
    if objective.is_no_better(first.metrics, [each.metrics for each in ranking.chance], ranking.decimals):
        sentences.append(f"A chance baseline does as well in {objective.title}.")
    labelled = [(each.label, each) for each in ranked]
    return [" ".join(sentences + luck_notes(labelled, is_clear=not doubts(ranking, first.label)))]


def luck_notes(labelled: Sequence[tuple[str, Entry | Contestant]], is_clear: bool) -> list[str]:
    """Return a sentence on the entries that have run with one seed.

    A run with its detector's default seed records none, like one that draws no random numbers. So where no entry has a
    seed, only a first place that `is_clear` gets a caveat, which names no entry.
    """
    single = dict.fromkeys(label for label, each in labelled if len(each.seeds) == 1 and None not in each.seeds)
    if single:
        return [f"The seeds' luck is not known for {listing(single, _MOST_NAMED)}, run with one seed."]
    if is_clear and all(len(each.seeds) == 1 for _, each in labelled):
        return ["The test leaves out the luck of any entry that draws random numbers, which seeds=[1,2,3] takes in."]
    return []


def doubts(ranking: Standing | Leaderboard, first: str) -> list[str]:
    """Return the labels of the entries from which the first is not clearly apart, the best placed first."""
    against = [each for each in every_pair(ranking) if each.difference.first == first]
    return [each.difference.second for each in against if not each.is_clear]


def _how_clear(ranking: Standing | Leaderboard, first: str, rivals: int) -> str:
    title, close = ranking.objective.title, doubts(ranking, first)
    if not close:
        tested = sum(each.difference.first == first for each in every_pair(ranking))
        others = "every other ranked entry" if tested == rivals else f"the {tested} others in the table of every pair"
        return f"First place is clear: {first} leads {others} in {title}, by interval and by test."
    verdict = next(each for each in every_pair(ranking) if each.difference.second == close[0])
    each = verdict.difference
    opening = f"First place is not clear: {first} cannot be told from {listing(close, _MOST_NAMED)}"
    if round(each.lead, ranking.decimals) == 0:
        return f"{opening}. It ties with {each.second} in {title}."
    if not verdict.is_tested or each.low is None or each.high is None:
        return f"{opening}, since its lead in {title} cannot be tested here."
    if verdict.has_too_few_events:
        return f"{opening}, since a test needs {FEWEST_EVENTS} events and there are {each.events}."
    figures = f"{each.lead:+.3f} {interval(each.low, each.high)}, Holm's p {number(verdict.p)}"
    text = f"{opening}. Its difference in {title} from {each.second} is {figures}."
    return f"{text} Those disagree because {REASONS[verdict.disagreement]}." if verdict.disagreement else text
