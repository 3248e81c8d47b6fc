"""A leaderboard as a DataFrame, and as the tables of the terminal and the report."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import SupportsFloat

import numpy as np
import pandas as pd

from esabench.errors import listing
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.registry import METRICS
from esabench.ranking import statistics
from esabench.ranking.leaderboard import Leaderboard, count_f, event_f
from esabench.ranking.marks import learns_from_labels
from esabench.ranking.statistics import Difference, Resamples
from esabench.report.tables.caveats import leaderboard_warnings, preparation_notes
from esabench.report.tables.columns import LOOK_AHEAD, marks_columns, marks_notes, rank_column
from esabench.report.tables.published import STREAMS_NOTE, published_counts
from esabench.report.tables.table import COUNT, INTERVAL, SCORE, WHOLE, Column, Format, Table, count, f_note, rounded
from esabench.report.tables.uncertainty import every_pair_table

# The columns of `esabench.leaderboard()`. `_rows` gives their values.
COLUMNS = [
    *("collection", "detector", "label", "series", "failed", "found", "missed", "false_alarms", "event_f", "count_f"),
    *("mean_rank", "win_rate", "event_f_low", "event_f_high", *HIERARCHY[1:], "seconds", "peak_memory", "chance"),
    *("look_ahead", "look_ahead_seconds", "rank", "warnings", "learns_from_labels"),
]
_TYPES = {"rank": "Int64", "learns_from_labels": "boolean"} | dict.fromkeys(
    ["count_f", "event_f_low", "event_f_high", "mean_rank", *HIERARCHY], "float64"
)
_COUNTS = ("found", "missed", "false_alarms")
_FOUND_AND_FALSE = Format(
    lambda found, false: f"{count(found)} and {count(false)}", ("{} found", "{} false alarms"), is_numeric=False
)


def leaderboard_frame(boards: Sequence[Leaderboard], by_group: bool = False) -> pd.DataFrame:
    """Return a row for each leaderboard and entry, best first; or for each group of series and entry."""
    if not by_group:
        return pd.DataFrame([row for board in boards for row in _rows(board)], columns=COLUMNS).astype(_TYPES)
    rows = []
    for board in boards:
        for group, own in (board.groups() or {board.series[0].group: board}).items():
            rows += [row | {"group": group} for row in _rows(own)]
    return pd.DataFrame(rows, columns=[*COLUMNS, "group"]).astype(_TYPES)


def _rows(board: Leaderboard) -> list[dict[str, object]]:
    mean_ranks, resamples, rows = statistics.mean_ranks(board), Resamples(board), []
    for each in board.contestants:
        low, high = resamples.interval(each)
        row: dict[str, object] = {"collection": board.name, "detector": each.detector, "label": each.label}
        row |= {"series": len(board.series), "failed": each.failed, **each.aspects(board.beta)}
        found, missed, false_alarms = map(each.total, _COUNTS)
        row |= {"found": found, "missed": missed, "false_alarms": false_alarms}
        row |= {"event_f_low": low, "event_f_high": high}
        row["count_f"] = None if each.failed else count_f(found, missed, false_alarms, board.beta)
        row["mean_rank"] = mean_ranks.get(each)
        if each in mean_ranks and len(mean_ranks) > 1:  # The share of duels won, of which a tie is half a win.
            row["win_rate"] = (len(mean_ranks) - mean_ranks[each]) / (len(mean_ranks) - 1)
        row |= {"rank": board.ranks.get(each), "warnings": "\n".join(leaderboard_warnings([each])) or None}
        row |= {"look_ahead": str(each.look_ahead), "look_ahead_seconds": each.look_ahead.seconds}
        row["learns_from_labels"] = learns_from_labels(each.runs)
        rows.append(row | {"seconds": each.seconds, "peak_memory": each.peak_memory, "chance": each.is_chance})
    return rows


def _shown_rows(board: Leaderboard) -> list[dict[str, object]]:
    """Return the entries' rows with their kinds and their counts by seed, and then the published methods' rows."""
    rows = _rows(board)
    for each, row in zip(board.contestants, rows):
        row["kind"] = "chance" if each.is_chance else "incomplete" if each.failed else ""
        row |= {"by_seed": each.totals_by_seed, "runs": each.runs}
    for method, counts in published_counts(board).items():
        row = {"label": method, "kind": "published", "count_f": count_f(*counts, board.beta), "by_seed": []}
        rows.append(row | dict(zip(_COUNTS, counts)) | {"runs": []})
    return rows


def _columns(frame: pd.DataFrame, beta: float) -> list[Column]:
    """Return the leaderboard's columns, given a frame of `_shown_rows`."""

    def by_seed(measure: Callable[[np.ndarray], SupportsFloat]) -> list[list[float]]:
        return [[float(measure(counts)) for counts in seeds] for seeds in frame["by_seed"]]

    return [
        rank_column(frame["rank"]),
        Column("detector", frame["label"]),
        Column("event F", frame["event_f"], SCORE, max, by_seed(lambda counts: event_f(counts, beta))),
        Column("95% interval", zip(frame["event_f_low"], frame["event_f_high"]), INTERVAL),
        Column("found", frame["found"], COUNT, max, by_seed(itemgetter(0))),
        Column("missed", frame["missed"], COUNT, min, by_seed(itemgetter(1))),
        Column("false alarms", frame["false_alarms"], COUNT, min, by_seed(itemgetter(2))),
        Column("count F", frame["count_f"], SCORE, max, by_seed(lambda own: count_f(own[0], own[1], own[2], beta))),
        Column("mean rank", frame["mean_rank"], rounded(2), min),
        Column("win rate", frame["win_rate"], rounded(2), max),
        Column("failed", frame["failed"], WHOLE),
        Column("look-ahead", zip(frame["look_ahead_seconds"], frame["look_ahead"]), LOOK_AHEAD),
        *marks_columns(frame["runs"]),
        Column("kind", frame["kind"]),
    ]


def leaderboard_table(board: Leaderboard) -> Table:
    """Return the main table, which is the one that the terminal shows."""
    notes = [
        f"Event F is the F{board.beta:g} of the summed counts, corrected for the time in false alarm, and decides the "
        "order. Count F has no such correction. The interval is from resampling the series.",
        *_failures(board),
        *preparation_notes(board.series[0].standing),
        *leaderboard_warnings(board.contestants),
        *marks_notes(each.runs for each in board.contestants),
    ]
    if not board.is_collection:
        names = "; ".join(series.name for series in board.series)
        notes.append(f"Each mission's test set counts once, by these rankings: {names}.")
    if published_counts(board):
        notes.append(STREAMS_NOTE)
    frame = pd.DataFrame(_shown_rows(board), columns=[*COLUMNS, "kind", "by_seed", "runs"])
    return Table(board.title, _columns(frame, board.beta), notes, len(board.rivals), keys=2)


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


def leaderboard_tables(board: Leaderboard, differences: Sequence[Difference]) -> dict[str, Table | None]:
    """Return the tables by the names of their files, with None for one that does not apply."""
    return {
        "leaderboard": leaderboard_table(board),
        "leaderboard_aspects": _aspects_table(board),
        "leaderboard_groups": _groups_table(board),
        "leaderboard_pairs": _pairs_table(board, differences) if differences else None,
        "leaderboard_series": _series_table(board),
    }


def _aspects_table(board: Leaderboard) -> Table:
    entries = board.contestants
    aspects = pd.DataFrame([each.aspects(board.beta) for each in entries])
    columns = [
        Column("detector", [each.label for each in entries]),
        *(Column(METRICS[name].title, aspects[name], SCORE, max) for name in HIERARCHY),
        Column("time (s)", [float(each.seconds) for each in entries], rounded(1), min),
        Column("peak memory (GB)", [each.peak_memory / 1e9 or None for each in entries], rounded(2), min),
    ]
    notes = [
        f_note(board.beta),
        "The time is the detector's own, summed over the series. Memory is its process's peak on any of them.",
    ]
    return Table("The five aspects, pooled, with time and memory", columns, notes, len(board.rivals))


def _groups_table(board: Leaderboard) -> Table | None:
    rows: list[dict[str, object]] = []
    rivals = []
    for group, own in board.groups().items():
        rivals.append(range(len(rows), len(rows) + len(own.rivals)))
        rows += [row | {"group": group} for row in _shown_rows(own)]
    if not rows:
        return None
    frame = pd.DataFrame(rows, columns=[*COLUMNS, "kind", "by_seed", "runs", "group"])
    rank, *others = _columns(frame, board.beta)
    columns = [Column("group", frame["group"]), *others, rank]
    return Table("By group", columns, [f_note(board.beta), *marks_notes(frame["runs"])], keys=2, rivals=rivals)


def _pairs_table(board: Leaderboard, differences: Sequence[Difference]) -> Table:
    method = (
        "The lead is in pooled event F, with a paired interval. p is from Wilcoxon's signed-rank test on each series' "
        "event F, and Holm's corrects it for the number of pairs. "
        f"A pair differs if that is below {statistics.SIGNIFICANCE}."
    )
    return every_pair_table(differences, statistics.LEVEL, [f_note(board.beta), method], len(board.rivals))


def _series_table(board: Leaderboard) -> Table:
    columns = [
        Column("series", [series.name for series in board.series]),
        Column("group", [series.group for series in board.series]),
        Column("events", [series.events for series in board.series], WHOLE),
    ]
    for each in board.contestants:
        counts, reasons = [], []
        for entry, finished, (found, _, false_alarms, *_) in zip(each.entries, each.finished, each.counts):
            counts.append((found, false_alarms) if finished else (None, None))
            reasons.append("" if finished else entry.status if entry and not entry.ok else "not run")
        columns.append(Column(each.label, counts, _FOUND_AND_FALSE, marks=reasons))
    return Table("By series", columns, ["A cell holds the events found and the false alarms."], keys=3)
