"""Columns that several tables share. Each has a row for each entry."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import pandas as pd

from esabench.metrics.registry import METRICS
from esabench.ranking.marks import marks_of
from esabench.ranking.standings import Entry, Standing
from esabench.report.tables.table import SCORE, UNDEFINED, WHOLE, Best, Column, Format, rounded
from esabench.store.runs import StoredRun

CHANCE_NOTE = "* is no better than the best of the chance baselines, which stand below the line."
LOOK_AHEAD = Format(lambda seconds, text: text, ("{} (s)",), is_numeric=False)


def rank_column(ranks: Collection[float | None]) -> Column:
    """Return the ranks, with a blank for an entry that has none."""
    return Column("rank", ranks, WHOLE, marks=[" " if pd.isna(rank) else "" for rank in ranks])


def label_column(entries: Sequence[Entry]) -> Column:
    return Column("detector", [entry.label for entry in entries])


def mean_column(
    name: str, entries: Sequence[Entry], metric: str, format: Format = SCORE, best: Best | None = None
) -> Column:
    """Return each entry's mean of a metric over its seeds."""
    means = [entry.metrics.get(metric) for entry in entries]
    return Column(name, means, format, best, [entry.values(metric) if entry.ok else [] for entry in entries])


def metric_column(standing: Standing, entries: Sequence[Entry], metric: str) -> Column:
    """Return a built-in metric under its title, with a star where chance does as well."""
    about = METRICS[metric]
    column = mean_column(about.title, entries, metric, rounded(standing.decimals))
    if not about.ranks and not about.is_oracle:
        return column
    padding = " " if standing.chance else ""  # It keeps the digits in line with those of a starred number.
    stars = ["*" if standing.no_better_than_chance(entry, metric) else padding for entry in entries]
    stars = [UNDEFINED + star if value is None else star for value, star in zip(column.values, stars)]
    return replace(column, best=max if about.higher_is_better else min, marks=stars)


def look_ahead_column(entries: Sequence[Entry]) -> Column:
    values = [(entry.look_ahead.seconds, str(entry.look_ahead)) if entry.ok else (None, None) for entry in entries]
    return Column("look-ahead", values, LOOK_AHEAD)


def marks_columns(runs_by_row: Iterable[Sequence[StoredRun]]) -> list[Column]:
    """Return the column of the entries' marks, or no column if none has one."""
    texts = [", ".join(mark.text for mark in marks_of(runs)) for runs in runs_by_row]
    return [Column("marks", texts)] if any(texts) else []


def marks_notes(runs_by_row: Iterable[Sequence[StoredRun]]) -> list[str]:
    return list(dict.fromkeys(mark.note for runs in runs_by_row for mark in marks_of(runs)))
