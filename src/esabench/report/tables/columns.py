"""Columns that several tables share. Each has a row for each entry."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from esabench.metrics.registry import METRICS
from esabench.ranking.leaderboard import Contestant, Leaderboard
from esabench.ranking.marks import marks_of
from esabench.ranking.objective import Objective
from esabench.ranking.standings import Entry, Standing
from esabench.ranking.statistics import representatives
from esabench.report.tables.public_benchmarks import development_notes, development_of
from esabench.report.tables.table import REMARKS, SCORE, UNDEFINED, WHOLE, Best, Column, Format, number, rounded

CHANCE_NOTE = "* is no better than the best of the chance baselines, which stand below the line."
LOOK_AHEAD = Format(lambda seconds, text: text, ("{} (s)",), is_numeric=False)
_MOST_IN_DETAIL = 100


def leading(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """Return the entries for a table that looks closely at each, and a note if a large sweep left some out."""
    kept = representatives(entries, _MOST_IN_DETAIL)
    note = f"These are the best {len(kept)} of {len(entries):,} entries, among them each detector's best."
    return kept, [note] if len(kept) < len(entries) else []


def rank_column(ranks: Collection[float | None]) -> Column:
    """Return the ranks, with a blank for an entry that has none."""
    return Column("rank", ranks, WHOLE, marks=[" " if pd.isna(rank) else "" for rank in ranks])


def label_column(entries: Sequence[Entry | Contestant]) -> Column:
    return Column("detector", [entry.label for entry in entries])


def mean_column(
    name: str, entries: Sequence[Entry | Contestant], metric: str, format: Format = SCORE, best: Best | None = None
) -> Column:
    """Return each entry's mean of a metric over its seeds."""
    means = [entry.metrics.get(metric) for entry in entries]
    return Column(name, means, format, best, [entry.values(metric) if entry.ok else [] for entry in entries])


def metric_column(ranking: Standing | Leaderboard, entries: Sequence[Entry | Contestant], metric: str) -> Column:
    """Return a metric under its title, with a star where chance does as well."""
    objective = ranking.objective if metric == ranking.objective.name else Objective.named(metric)
    column = mean_column(objective.title, entries, metric, rounded(ranking.decimals))
    about = METRICS.get(metric)
    if objective != ranking.objective and not (about and (about.ranks or about.is_oracle)):
        return column
    chance = [each.metrics for each in ranking.chance]
    padding = " " if chance else ""  # It keeps the digits in line with those of a starred number.
    stars = []
    for entry, value in zip(entries, column.values):
        is_starred = not entry.is_chance and objective.is_no_better(entry.metrics, chance, ranking.decimals)
        stars.append((UNDEFINED if value is None else "") + ("*" if is_starred else padding))
    return replace(column, best=max if objective.higher_is_better else min, marks=stars)


def order_note(subject: str, objective: Objective) -> str:
    """Return what orders a table, in which direction, and what a built-in metric rewards."""
    note = f"The order is by {subject}, and {'higher' if objective.higher_is_better else 'lower'} is better."
    if about := METRICS.get(objective.name):
        note += f" It rewards {about.rewards}{', with the best threshold on the test labels' * about.is_oracle}."
    return note


def objective_note(ranking: Standing | Leaderboard) -> list[str]:
    """Return what the metric of `rank_by` rewards and what chance gets, or nothing under the five aspects."""
    objective = ranking.rank_by
    if objective is None:
        return []
    note = order_note(objective.title, objective)
    chance = [each for each in ranking.chance if each.metrics.get(objective.name) is not None]
    if not chance:
        return [f"{note} No chance baseline has a value here; a benchmark with chance=true runs them."]
    chance.sort(key=lambda each: -objective.merit(each.metrics))
    values = ", ".join(f"{number(each.metrics[objective.name], ranking.decimals)} ({each.label})" for each in chance)
    return [f"{note} Chance gets {values}."]


def look_ahead_column(entries: Sequence[Entry]) -> Column:
    values = [(entry.look_ahead.seconds, str(entry.look_ahead)) if entry.ok else (None, None) for entry in entries]
    return Column("look-ahead", values, LOOK_AHEAD)


def _marks_text(entries: Collection[Entry | Contestant]) -> str:
    texts = [mark.text for entry in entries for mark in marks_of(entry)]
    if any(isinstance(entry, Contestant) and development_of(entry) for entry in entries):
        texts.append("developed here")
    return ", ".join(dict.fromkeys(texts))


def marks_columns(rows: Iterable[Collection[Entry | Contestant]]) -> list[Column]:
    """Return the column of marks, or no column if no row has one. A row may hold an entry on several leaderboards."""
    texts = list(map(_marks_text, rows))
    return [Column("marks", texts, REMARKS)] if any(texts) else []


def marks_notes(entries: Sequence[Entry | Contestant]) -> list[str]:
    notes = dict.fromkeys(mark.note for entry in entries for mark in marks_of(entry))
    return [*notes, *development_notes(entry for entry in entries if isinstance(entry, Contestant))]
