"""Comparing any two entries by their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from esabench.errors import listing, require, require_known
from esabench.metrics.uncertainty import FEWEST_EVENTS
from esabench.ranking import statistics
from esabench.ranking.leaderboard import Contestant
from esabench.ranking.objective import Objective
from esabench.ranking.standings import Entry, Standing, grouped, in_reading_order, standings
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
_Row = TypeVar("_Row", Entry, Contestant)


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
        The entries' labels, as in `results()` and `leaderboard()`. A detector's name stands for its only entry.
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
                "first": difference.first,
                "second": difference.second,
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
    rankings, boards, made = shown_standings(found, with_series), shown_leaderboards(found), []
    known = {entry.label for standing in rankings for entry in standing.entries}
    known |= {each.label for board in boards for each in board.contestants}
    bare = {entry.detector for standing in found for entry in standing.entries} - known
    for label in {a, b} - bare:
        require_known("entry", label, known)
    require(a != b, f"Both entries are '{a}'; name two different ones.")
    for standing in rankings:
        entries = {name: entry for name, entry in _by_name(standing.entries, bare).items() if entry.ok}
        if a in entries and b in entries and entries[a] is not entries[b] and standing.has_events:
            (difference,) = statistics.differences_in_ranking(standing, [entries[a], entries[b]])
            objective, level, test = standing.objective, standing.bootstrap.level, _BY_BLOCKS
            caveats = objective_note(standing) + preparation_notes(standing)
            caveats += ranking_warnings([entries[a], entries[b]])
            if objective.name != "event_f":
                test, caveats = _BY_SEEDS, [ONLY_OVER_SEEDS, *caveats]
            made.append(Comparison(standing.title, objective, difference, standing.beta, level, test, caveats))
    for board in boards:
        contestants = _by_name(board.contestants, bare)
        if a in contestants and b in contestants and contestants[a] is not contestants[b] and board.counted:
            pair = [contestants[a], contestants[b]]
            (difference,) = statistics.differences_on_leaderboard(board, pair)
            failed = contestants[a].failed, contestants[b].failed
            caveats = objective_note(board) + preparation_notes(board.series[0].standing) + leaderboard_warnings(pair)
            test, level = f"Wilcoxon's signed-rank test of each series' {board.objective.title}", statistics.LEVEL
            made.append(Comparison(board.title, board.objective, difference, board.beta, level, test, caveats, failed))
    for name in [] if made else sorted({a, b} & bare):
        labels = dict.fromkeys(entry.label for each in found for entry in each.entries if entry.detector == name)
        require(len(labels) == 1, f"{name} has several entries; name one of {listing(map(repr, labels))}.")
    require(made, f"No ranking with events has finished runs of both '{a}' and '{b}'; run them in one benchmark.")
    return made


def _by_name(entries: Sequence[_Row], bare: set[str]) -> dict[str, _Row]:
    """Return a table's entries by label. The only entry of one of the `bare` detectors is under that name too."""
    by_detector = grouped(entries, lambda entry: entry.detector)
    only = {name: own[0] for name, own in by_detector.items() if name in bare and len(own) == 1}
    return only | {entry.label: entry for entry in entries}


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
