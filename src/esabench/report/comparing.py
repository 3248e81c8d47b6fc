"""Comparing any two entries by their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from esabench.errors import require, require_known
from esabench.metrics.uncertainty import FEWEST_EVENTS
from esabench.ranking import statistics
from esabench.ranking.objective import Objective
from esabench.ranking.standings import Standing, in_reading_order, standings
from esabench.ranking.statistics import Difference
from esabench.ranking.verdicts import Verdict
from esabench.report.sections import shown_leaderboards, shown_standings
from esabench.report.tables.caveats import leaderboard_warnings, preparation_notes, ranking_warnings
from esabench.report.tables.columns import objective_note
from esabench.report.tables.first_place import REASONS
from esabench.report.tables.table import SCORE, Column, Table, f_note
from esabench.report.tables.uncertainty import ONLY_OVER_SEEDS, SEEDS_NOTE, difference_columns
from esabench.store.runs import stored_runs

_BY_BLOCKS, _BY_SEEDS = "a permutation test over blocks of time", "Welch's t-test over the seeds"


@dataclass(frozen=True)
class Comparison:
    setting: str
    """The title of the ranking or the leaderboard."""
    objective: Objective
    difference: Difference
    beta: float
    level: float
    test: str
    caveats: list[str]
    failed: tuple[int, int] = (0, 0)
    """On how many of a leaderboard's series each entry failed, or has not run."""


def compare(a: str, b: str, folder: Path | str = "results", *, rank_by: str | None = None) -> pd.DataFrame:
    """Test how two entries differ in event F, or in another metric.

    Parameters
    ----------
    a, b
        The entries' labels, as in `results()` and `leaderboard()`.
    folder
        The results folder.
    rank_by
        The metric, such as `"vus_pr"`, whose name then replaces `event_f` in the columns.

    Returns
    -------
    DataFrame
        A row for each ranking and leaderboard that has both. `difference` is `first_event_f` minus `second_event_f`,
        `low` and `high` are the ends of its paired interval, and `p` is the two-sided p-value of the `test`.
        `enough_events` is false where there are too few `events` to trust the interval. If an entry lacks a series
        of a leaderboard, that row has no difference.

    Examples
    --------
    >>> for detector in ("hbos", "global_std3"):
    ...     esabench.run(detector, "mission=demo")
    >>> esabench.compare("hbos", "global_std3")
    """
    rows = []
    found = standings(stored_runs(Path(folder).expanduser()), rank_by=rank_by)
    for each in comparisons(in_reading_order(found), a, b):
        difference = each.difference
        rows.append(
            {
                "setting": each.setting,
                "first": a,
                "second": b,
                f"first_{each.objective.name}": difference.first_value,
                f"second_{each.objective.name}": difference.second_value,
                "difference": difference.lead,
                "low": difference.low,
                "high": difference.high,
                "p": difference.p,
                "test": each.test,
                "events": difference.events,
                "enough_events": difference.has_enough_events,
                "first_failed": each.failed[0],
                "second_failed": each.failed[1],
            }
        )
    return pd.DataFrame(rows).astype({"low": float, "high": float})


def comparisons(found: Sequence[Standing], a: str, b: str, with_series: bool = False) -> list[Comparison]:
    """Return a comparison for each ranking and leaderboard that has events and both labels. Raise if none has."""
    given, a, b = (a, b), _in_word_order(a), _in_word_order(b)
    require(a != b, f"Both entries are '{given[0]}'; name two different ones.")
    made, known = [], []
    for standing in shown_standings(found, with_series):
        known += [entry.label for entry in standing.entries]
        entries = {_in_word_order(entry.label): entry for entry in standing.finished}
        if a in entries and b in entries and standing.has_events:
            (difference,) = statistics.differences_in_ranking(standing, [entries[a], entries[b]])
            objective, level, test = standing.objective, standing.bootstrap.level, _BY_BLOCKS
            caveats = objective_note(standing) + preparation_notes(standing)
            caveats += ranking_warnings([entries[a], entries[b]])
            if objective.name != "event_f":
                test, caveats = _BY_SEEDS, [ONLY_OVER_SEEDS, *caveats]
            made.append(Comparison(standing.title, objective, difference, standing.beta, level, test, caveats))
    for board in shown_leaderboards(found):
        contestants = {_in_word_order(each.label): each for each in board.contestants}
        known += [each.label for each in board.contestants]
        if a in contestants and b in contestants and board.events:
            pair = [contestants[a], contestants[b]]
            (difference,) = statistics.differences_on_leaderboard(board, pair)
            failed = contestants[a].failed, contestants[b].failed
            caveats = objective_note(board) + preparation_notes(board.series[0].standing) + leaderboard_warnings(pair)
            test, level = f"Wilcoxon's signed-rank test of each series' {board.objective.title}", statistics.LEVEL
            made.append(Comparison(board.title, board.objective, difference, board.beta, level, test, caveats, failed))
    for label in given:
        if _in_word_order(label) not in map(_in_word_order, known):
            require_known("entry", label, known)
    require(
        made,
        f"No ranking with events has finished runs of both '{given[0]}' and '{given[1]}'; run them in one benchmark.",
    )
    return made


def _in_word_order(label: str) -> str:
    """Return a label with its words in order. A ranking and a leaderboard may list an entry's keys differently."""
    return " ".join(sorted(label.split()))


def two_entries_table(comparison: Comparison) -> Table:
    each, title = comparison.difference, comparison.objective.title
    columns = [
        Column("detector", [each.first]),
        Column(title, [each.first_value], SCORE),
        Column("against", [each.second]),
        Column(f"its {title.removeprefix('event ')}", [each.second_value], SCORE),
        *difference_columns("difference", [each], comparison.level),
    ]
    notes = [f"{f_note(comparison.beta)} p is from {comparison.test}, and is not corrected for other pairs."]
    notes.append(SEEDS_NOTE)
    if not each.has_enough_events:
        notes.append(f"The interval is not to be trusted on fewer than {FEWEST_EVENTS} events; this has {each.events}.")
    for label, failed in zip((each.first, each.second), comparison.failed):
        if failed:
            notes.append(f"{label} failed, or has not run, on {failed} series, so it has no {title} to compare.")
    if disagreement := Verdict(each, each.p).disagreement:
        notes.append(f"The interval and p disagree because {REASONS[disagreement]}.")
    return Table(comparison.setting, columns, [*notes, *comparison.caveats])
