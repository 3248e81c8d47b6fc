"""How sure a ranking is: each entry's intervals, and the differences between entries."""

from collections.abc import Sequence
from itertools import pairwise

from esabench.metrics.uncertainty import FEWEST_EVENTS, SWAPS
from esabench.ranking.leaderboard import Leaderboard
from esabench.ranking.standings import Standing
from esabench.ranking.statistics import LEVEL, SIGNIFICANCE, Difference, interval_in_ranking, resampled_intervals
from esabench.ranking.verdicts import Disagreement, Verdict, every_pair
from esabench.report.tables.columns import label_column, leading
from esabench.report.tables.first_place import REASONS
from esabench.report.tables.table import DEVIATION, INTERVAL, SCORE, SIGNED, WHOLE, Column, Table, f_note, spread

SEEDS_NOTE = "Where there are several seeds, the intervals and p take in the spread over them."
TOO_FEW_EVENTS = "too few events"
ONLY_OVER_SEEDS = (
    "On one test set, only event F is resampled over time. Another metric has an interval and a p only if it varies "
    "over seeds, and they show only the seeds' luck. A collection tests it over its series."
)


def uncertainty_table(standing: Standing) -> Table | None:
    """Return None if the ranking is by another metric than event F, which alone is resampled over time."""
    if standing.objective.name != "event_f":
        return None
    (entries, left_out), bootstrap = leading(standing.ranked), standing.bootstrap
    columns = [label_column(entries), Column("event F", [entry.metrics["event_f"] for entry in entries], SCORE, max)]
    if any(len(entry.runs) > 1 for entry in entries):
        by_seed = [entry.values("event_f") for entry in entries]
        columns += [
            Column("std over seeds", map(spread, by_seed), DEVIATION),
            Column("seeds", map(len, by_seed), WHOLE),
        ]
    intervals = [resampled_intervals(standing, entry) for entry in entries]
    for name, title in {"event_f": "F", "event_precision": "precision", "event_recall": "recall"}.items():
        columns.append(Column(f"{title} interval", [own[name] for own in intervals], INTERVAL))
    clear = {(each.difference.first, each.difference.second) for each in every_pair(standing) if each.is_clear}
    doubted = "by interval only" if entries[0].metrics["events"] >= FEWEST_EVENTS else TOO_FEW_EVENTS
    leads, answers = [], []
    for entry, following in pairwise(entries):
        low, high = interval_in_ranking(standing, "event_f", entry, following)
        leads.append((low, high))
        answers.append("yes" if (entry.label, following.label) in clear else doubted if low and low > 0 else "no")
    columns += [Column("lead over next", [*leads, (None, None)], INTERVAL), Column("clear lead", [*answers, ""])]
    notes = [
        f_note(standing.beta),
        f"{100 * bootstrap.level:g}% intervals from {bootstrap.resamples:,} resamples of {bootstrap.blocks} blocks of "
        "time, and from the spread over any seeds. A lead is the paired difference in F from the next place. It is "
        f"clear if its interval lies above 0 and the test in the table of every pair agrees, on at least "
        f"{FEWEST_EVENTS} events.",
    ]
    return Table("How sure the ranking is", columns, notes + left_out)


def pairs_table(standing: Standing) -> Table:
    test = f"a paired interval. p is from {SWAPS:,} random exchanges of blocks of time between the two"
    if standing.objective.name != "event_f":
        test = "its interval over seeds. p is from Welch's t-test"
    method = (
        f"The lead is in {standing.objective.title}, with {test}, and Holm's corrects it for the number of pairs. "
        f"A pair differs if that is below {SIGNIFICANCE}, on at least {FEWEST_EVENTS} events."
    )
    is_event_f = standing.objective.name == "event_f"
    notes = [f_note(standing.beta), method, SEEDS_NOTE] if is_event_f else [ONLY_OVER_SEEDS, method]
    return _every_pair_table(every_pair(standing), standing.bootstrap.level, notes, len(standing.ranking))


def leaderboard_pairs_table(board: Leaderboard) -> Table:
    title = board.objective.title
    method = (
        f"The lead is in pooled {title}, with a paired interval. p is from Wilcoxon's signed-rank test on each series' "
        f"{title}, and Holm's corrects it for the number of pairs. A pair differs if that is below {SIGNIFICANCE}. "
        "The counts are of the series on which the first has the higher and the lower value."
    )
    return _every_pair_table(every_pair(board), LEVEL, [f_note(board.beta), method, SEEDS_NOTE], len(board.rivals))


def _every_pair_table(verdicts: Sequence[Verdict], level: float, notes: list[str], entries: int) -> Table:
    """Return a row for each verdict. A note says so if they involve fewer than all `entries`."""
    differences, disagreements = [each.difference for each in verdicts], [each.disagreement for each in verdicts]
    columns = [
        Column("detector", [each.first for each in differences]),
        Column("against", [each.second for each in differences]),
        *difference_columns("lead", differences, level),
        Column("Holm's p", [each.p for each in verdicts], SCORE),
        Column("differs", map(_differs, verdicts)),
    ]
    if any(each.series for each in differences):
        columns += [
            Column("higher on", [each.series and each.series.higher for each in differences], WHOLE),
            Column("lower on", [each.series and each.series.lower for each in differences], WHOLE),
        ]
    if any(disagreements):
        columns.append(Column("interval disagrees", [str(each or "") for each in disagreements]))
        notes += [f"{each.capitalize()}: {REASONS[each]}." for each in Disagreement if each in disagreements]
    shown = len({label for each in differences for label in (each.first, each.second)})
    if shown < entries:
        notes.append(
            f"These are {shown} of {entries} entries, among them each detector's best. "
            "`esabench report compare=[A,B]` compares any two."
        )
    return Table("Every pair", columns, notes, keys=2)


def _differs(verdict: Verdict) -> str | None:
    if not verdict.by_test:
        return "no" if verdict.is_tested else None
    return TOO_FEW_EVENTS if verdict.has_too_few_events else "yes"


def difference_columns(name: str, differences: Sequence[Difference], level: float) -> list[Column]:
    """Return the differences under this name, their intervals and their p-values."""
    return [
        Column(name, [each.lead for each in differences], SIGNED),
        Column(f"{100 * level:g}% interval", [(each.low, each.high) for each in differences], INTERVAL),
        Column("p", [each.p for each in differences], SCORE),
    ]
