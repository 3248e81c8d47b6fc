"""A leaderboard as a DataFrame, and as the tables of the terminal and the report."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import pandas as pd

from esabench.errors import listing
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.registry import METRICS, SAMPLE_METRICS
from esabench.ranking import statistics
from esabench.ranking.leaderboard import Contestant, Leaderboard, averaged_metrics, count_f
from esabench.ranking.marks import learns_from_labels, refit_every
from esabench.ranking.objective import Objective
from esabench.ranking.statistics import Resamples
from esabench.ranking.verdicts import FEWEST_SERIES
from esabench.report.tables.by_series import series_table
from esabench.report.tables.caveats import leaderboard_warnings, preparation_notes
from esabench.report.tables.columns import (
    CHANCE_NOTE,
    LOOK_AHEAD,
    label_column,
    marks_columns,
    marks_notes,
    mean_column,
    metric_column,
    objective_note,
    rank_column,
)
from esabench.report.tables.first_place import first_place_notes
from esabench.report.tables.other_metrics import ORACLE_NOTE
from esabench.report.tables.public_benchmarks import published_methods
from esabench.report.tables.side_by_side import groups_table
from esabench.report.tables.table import (
    COUNT,
    INTERVAL,
    REMARKS,
    SCORE,
    WHOLE,
    Best,
    Column,
    Table,
    f_note,
    rounded,
)
from esabench.report.tables.uncertainty import leaderboard_pairs_table

# The columns of `esabench.leaderboard()`. `_rows` gives their values, and adds the user's own metrics.
COLUMNS = [
    *("collection", "detector", "label", "series", "failed", "found", "missed", "false_alarms", "event_f", "count_f"),
    *("mean_rank", "win_rate", "event_f_low", "event_f_high", *HIERARCHY[1:], "seconds", "peak_memory", "chance"),
    *("look_ahead", "look_ahead_seconds", "rank", "warnings", "learns_from_labels", "chosen_from", "chosen_on_test"),
    "refit_every",
    *SAMPLE_METRICS,
]
_ONLY_SHOWN = ("group", "entry", "kind", "bound")
_BESIDE = ("event_f", "channel_f", "vus_pr")  # The main table has these, whatever it is ranked by.
_TYPES = {"rank": "Int64", "learns_from_labels": "boolean"} | dict.fromkeys(
    ["count_f", "event_f_low", "event_f_high", "mean_rank", *HIERARCHY, *SAMPLE_METRICS], "float64"
)
_COUNTS = ("found", "missed", "false_alarms")


def leaderboard_frame(boards: Sequence[Leaderboard], by_group: bool = False) -> pd.DataFrame:
    """Return a row for each leaderboard and entry, best first; or for each group of series and entry."""
    rows = []
    for board in boards:
        parts = (board.groups() if by_group else None) or {board.series[0].group: board}
        rows += [row | {"group": group} if by_group else row for group, own in parts.items() for row in _rows(own)]
    columns = [*COLUMNS, "group"] if by_group else COLUMNS
    others = dict.fromkeys((name for row in rows for name in row if name not in columns), "float64")
    return pd.DataFrame(rows, columns=[*columns, *others]).astype(_TYPES | others)


def _column_of(metric: str) -> str:
    """Return the name of a metric's column. The mean of one that is named like another column ends in _mean."""
    is_taken = metric in (*COLUMNS, *_ONLY_SHOWN) and metric not in METRICS
    return f"{metric}_mean" if is_taken else metric


def _rows(board: Leaderboard) -> list[dict[str, object]]:
    mean_ranks, rows = statistics.mean_ranks(board), []
    resamples = {metric: Resamples(board, metric) for metric in dict.fromkeys(["event_f", board.objective.name])}
    for each in board.contestants:
        row: dict[str, object] = {"collection": board.name, "detector": each.detector, "label": each.label}
        row |= {"series": len(board.series), "failed": each.failed}
        row |= {_column_of(metric): value for metric, value in each.metrics.items()}
        for metric, own in resamples.items():
            row[f"{_column_of(metric)}_low"], row[f"{_column_of(metric)}_high"] = own.interval(each)
        row |= {name: each.total(name) for name in _COUNTS} | {"count_f": _count_f(each, board)}
        row["mean_rank"] = mean_ranks.get(each)
        if each in mean_ranks and len(mean_ranks) > 1:  # The share of duels won, of which a tie is half a win.
            row["win_rate"] = (len(mean_ranks) - mean_ranks[each]) / (len(mean_ranks) - 1)
        row |= {"rank": board.ranks.get(each), "warnings": "\n".join(leaderboard_warnings([each])) or None}
        row |= {"look_ahead": str(each.look_ahead), "look_ahead_seconds": each.look_ahead.seconds}
        row |= {"learns_from_labels": learns_from_labels(each.runs), "refit_every": refit_every(each.runs)}
        row |= {"chosen_from": each.choice.settings, "chosen_on_test": each.choice.is_on_test}
        rows.append(row | {"seconds": each.seconds, "peak_memory": each.peak_memory, "chance": each.is_chance})
    return rows


def _count_f(each: Contestant, board: Leaderboard) -> float | None:
    by_seed = [
        count_f(own.total("found"), own.total("missed"), own.total("false_alarms"), board.beta) for own in each.by_seed
    ]
    return fmean(by_seed) if by_seed and board.events else None


def _shown_rows(board: Leaderboard) -> list[dict[str, Any]]:
    """Return the entries' rows, each with its `entry` and its `kind`, and then the published methods' rows."""
    rows = _rows(board)
    for each, row in zip(board.contestants, rows):
        row |= {"entry": each, "kind": "chance" if each.is_chance else "incomplete" if each.failed else ""}
    for method in published_methods(board):
        row = {"label": method.name, "kind": "published", "entry": None, "bound": method.bound}
        rows.append(row | {name: getattr(method, name) for name in (*_COUNTS, "count_f", "event_f")})
    return rows


def _columns(board: Leaderboard) -> list[Column]:
    rows = _shown_rows(board)
    entries, objective = [row["entry"] for row in rows], board.objective

    def cells(name: str) -> list[Any]:
        return [row.get(name) for row in rows]

    def by_seed(measure: Callable[[Contestant], float | None]) -> list[list[float]]:
        values = [map(measure, each.by_seed if each else []) for each in entries]
        return [[value for value in own if value is not None] for own in values]

    def metric(each: Objective) -> Column:
        best, seeds = max if each.higher_is_better else min, by_seed(lambda own: own.metrics[each.name])
        bounds = [row.get("bound", "") for row in rows if each.name == "event_f"]
        return Column(each.title, cells(_column_of(each.name)), SCORE, best, seeds, bounds)

    def total(name: str, best: Best) -> Column:
        return Column(name.replace("_", " "), cells(name), COUNT, best, by_seed(lambda own: own.total(name)))

    ends = [cells(f"{_column_of(objective.name)}_{end}") for end in ("low", "high")]
    others = [name for name in _BESIDE if name != objective.name and any(pd.notna(cells(name)))]
    return [
        rank_column(cells("rank")),
        Column("detector", cells("label")),
        metric(objective),
        Column("95% interval", zip(*ends), INTERVAL),
        total("found", max),
        total("missed", min),
        total("false_alarms", min),
        Column("count F", cells("count_f"), SCORE, None, by_seed(lambda own: _count_f(own, board))),
        *(metric(Objective(name)) for name in others),
        Column("mean rank", cells("mean_rank"), rounded(2), min),
        Column("win rate", cells("win_rate"), rounded(2), max),
        Column("failed", cells("failed"), WHOLE),
        Column("look-ahead", zip(cells("look_ahead_seconds"), cells("look_ahead")), LOOK_AHEAD),
        *marks_columns([each] if each else [] for each in entries),
        Column("kind", cells("kind"), REMARKS),
    ]


def leaderboard_table(board: Leaderboard) -> Table:
    """Return the main table, which is the one that the terminal shows."""
    notes = [
        *first_place_notes(board),
        *objective_note(board),
        *_undefined(board),
        f"Event F is the F{board.beta:g} of a seed's counts, summed over series. It is corrected for the time in false "
        f"alarm{'' if board.rank_by else ', and decides the order'}. Count F has no such correction, so an alarm that "
        "is always on gets 1, and it ranks nothing. Channel F is a mean over events, and any metric beyond the five "
        "aspects a mean over series. The interval is from resampling the series, and from the spread over any seeds.",
        *_failures(board),
        *preparation_notes(board.series[0].standing),
        *leaderboard_warnings(board.contestants),
        *marks_notes(board.contestants),
    ]
    if not board.is_collection:
        names = "; ".join(series.name for series in board.series)
        notes.append(f"Each mission's test set counts once, by these rankings: {names}.")
    notes += [method.note for method in published_methods(board)[:1]]
    return Table(board.title, _columns(board), notes, len(board.rivals), keys=2)


def _undefined(board: Leaderboard) -> list[str]:
    """Return why the deciding metric or its interval is missing, or not to be trusted."""
    name, title, notes = board.objective.name, board.objective.title, []
    if not board.counted:
        reason = f"has a value of {title}" if board.events else "has a selected event in its scored span"
        return [f"No series {reason}, so no entry is ranked."]
    if board.counted == 1:
        notes.append(f"Only one series counts for {title}, so there is no interval.")
    elif board.counted < FEWEST_SERIES:
        notes.append(f"Only {board.counted} series count for {title}, so the interval is likely to be too narrow.")
    if lacking := [each.label for each in board.rivals if each.metrics[name] is None]:
        notes.append(f"Ranked last, since {title} is undefined for them on some series: {listing(lacking, 8)}.")
    return notes


def _failures(board: Leaderboard) -> list[str]:
    notes = []
    for each in board.contestants:
        errors = {
            series.name: next(run.record.error for run in entry.runs if not run.ok)
            for series, entry in zip(board.series, each.entries)
            if entry and not entry.ok
        }
        absent = [series.name for series, entry in zip(board.series, each.entries) if entry is None]
        fewer_seeds = {
            series.name: each.seeds - entry.seeds
            for series, entry in zip(board.series, each.entries)
            if entry and entry.seeds != each.seeds
        }
        if errors:
            first = next(iter(errors))
            notes.append(f"{each.label} failed on {listing(errors, 8)}. {first}: {errors[first]}")
        if absent:
            notes.append(f"{each.label} has not run with its current code on {listing(absent, 8)}.")
        if fewer_seeds:
            seeds = listing(sorted(set().union(*fewer_seeds.values()), key=str))
            notes.append(f"{each.label} has not run with seed {seeds} on {listing(fewer_seeds, 8)}.")
    if notes:
        notes.append(
            "An entry that lacks a series has no rank and no score, since its false alarms there are unknown. "
            "That series' events count as missed."
        )
    return notes


def leaderboard_tables(board: Leaderboard) -> dict[str, Table | None]:
    """Return the tables by the names of their files, with None for one that does not apply."""
    return {
        "leaderboard": leaderboard_table(board),
        "leaderboard_aspects": _aspects_table(board),
        "leaderboard_metrics": _means_table(board, is_oracle=False),
        "leaderboard_oracle": _means_table(board, is_oracle=True),
        "leaderboard_groups": groups_table(board),
        "leaderboard_pairs": leaderboard_pairs_table(board) if len(board.ranks) > 1 else None,
        "leaderboard_series": series_table(board),
    }


def _aspects_table(board: Leaderboard) -> Table:
    entries = board.contestants
    columns = [
        label_column(entries),
        *(mean_column(METRICS[name].title, entries, name, best=max) for name in HIERARCHY),
        Column("time (s)", [float(each.seconds) for each in entries], rounded(1), min),
        Column("peak memory (GB)", [each.peak_memory / 1e9 or None for each in entries], rounded(2), min),
    ]
    notes = [
        f_note(board.beta),
        "The time is the detector's own, summed over the series. Memory is its process's peak on any of them.",
    ]
    return Table("The five aspects, pooled, with time and memory", columns, notes, len(board.rivals))


def _means_table(board: Leaderboard, is_oracle: bool) -> Table | None:
    """Return the metrics that are means over series: those with the best threshold, or all others."""
    entries = board.contestants
    names = [name for name in averaged_metrics(board.series) if any(each.metrics[name] is not None for each in entries)]
    names = [name for name in names if (name in METRICS and METRICS[name].is_oracle) == is_oracle]
    if not names:
        return None
    columns = [label_column(entries), *(metric_column(board, entries, name) for name in names)]
    notes = ["Each is a mean over the series on which it is defined. Most need a series to have an event."]
    notes += [ORACLE_NOTE] * is_oracle + [CHANCE_NOTE] * bool(board.chance)
    return Table("With the best threshold" if is_oracle else "Other metrics", columns, notes, len(board.rivals))
