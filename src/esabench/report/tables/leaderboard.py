"""A leaderboard as a DataFrame, and as the tables of the terminal and the report."""

from collections.abc import Sequence

import pandas as pd

from esabench.errors import listing
from esabench.metrics.ranking import HIERARCHY
from esabench.ranking import statistics
from esabench.ranking.leaderboard import Contestant, Leaderboard, count_f, event_f
from esabench.ranking.statistics import PairTest, Resamples
from esabench.report.tables.between_rows import look_ahead_text
from esabench.report.tables.caveats import leaderboard_caveats, leaderboard_warnings
from esabench.report.tables.pairs import left_out_note
from esabench.report.tables.published_streams import CAVEATS, published_counts
from esabench.report.tables.rankings import ASPECTS
from esabench.report.tables.sheet import (
    COLUMN,
    UNDEFINED,
    Position,
    Sheet,
    Valued,
    count,
    f_note,
    interval,
    number,
    signed,
    with_best,
)

COLUMNS = [
    "collection",
    "detector",
    "label",
    "series",
    "failed",
    "found",
    "missed",
    "false_alarms",
    "event_f",
    "count_f",
]
COLUMNS += ["mean_rank", "win_rate", "event_f_low", "event_f_high", *HIERARCHY[1:], "seconds", "peak_memory", "chance"]
COLUMNS += ["look_ahead", "look_ahead_seconds", "rank", "warnings"]
_TYPES = {"rank": "Int64"} | dict.fromkeys(["count_f", "event_f_low", "event_f_high", *HIERARCHY], "float64")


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
        totals = {name: each.total(name) for name in ("found", "missed", "false_alarms")}
        low, high = resamples.interval(each)
        row: dict[str, object] = {"collection": board.name, "detector": each.detector, "label": each.label}
        row |= {"series": len(board.series), "failed": each.failed, **totals, **each.aspects(board.beta)}
        row |= {"count_f": _count_f(each, board.beta), "event_f_low": low, "event_f_high": high}
        if each in mean_ranks:
            row |= {"mean_rank": mean_ranks[each], "win_rate": statistics.win_rate(mean_ranks[each], len(mean_ranks))}
        row |= {"rank": board.ranks.get(each), "warnings": "\n".join(leaderboard_warnings([each])) or None}
        row |= {"look_ahead": str(each.look_ahead), "look_ahead_seconds": each.look_ahead.seconds}
        rows.append(row | {"seconds": each.seconds, "peak_memory": each.peak_memory, "chance": each.is_chance})
    return rows


def _count_f(each: Contestant, beta: float) -> float | None:
    if each.failed:
        return None
    return count_f(each.total("found"), each.total("missed"), each.total("false_alarms"), beta)


def leaderboard_sheet(board: Leaderboard) -> Sheet:
    """Return the one table that a run prints."""
    rows = []
    for each, row in zip(board.contestants, leaderboard_frame([board]).itertuples()):
        ends = interval(None, None) if pd.isna(row.event_f_low) else interval(row.event_f_low, row.event_f_high)
        seeds = each.totals_by_seed
        found, missed, false_alarms = seeds[:, :3].T.tolist()
        cells = [
            number(row.event_f).over(event_f(seeds, board.beta).tolist()),
            ends,
            count(row.found).over(found),
            count(row.missed).over(missed),
            count(row.false_alarms).over(false_alarms),
            number(row.count_f).over([count_f(*counts, board.beta) for counts in zip(found, missed, false_alarms)]),
            number(row.mean_rank, 2),
            number(row.win_rate, 2),
            str(row.failed),
            look_ahead_text(each.look_ahead),
        ]
        kind = "incomplete" if each.failed else ""
        rows.append([str(board.ranks.get(each, "")), row.label, *cells, "chance" if row.chance else kind])
    published = published_counts(board)
    for method, counts in published.items():
        cells = [UNDEFINED, UNDEFINED, *map(count, counts), number(count_f(*counts, board.beta)), *[UNDEFINED] * 4]
        rows.append(["", method, *cells, "published"])

    header = ["rank", "detector", "event F", "95% interval", "found", "missed", "false alarms", "count F"]
    notes = [
        f"Event F is the F{board.beta:g} of the summed counts, corrected for the time in false alarm, and decides the "
        "order. Count F has no such correction. The interval is from resampling the series.",
        *_failures(board),
        *leaderboard_caveats(board, board.contestants),
    ]
    if not board.is_collection:
        names = "; ".join(series.name for series in board.series)
        notes.append(f"Each mission's test set counts once, by these rankings: {names}.")
    if published:
        notes.append(CAVEATS)
    header += ["mean rank", "win rate", "failed", "look-ahead", "kind"]
    sheet = Sheet(board.title, header, rows, notes, len(board.rivals), keys=2)
    return with_best(sheet, ["event F", "found", "count F", "win rate"], ["missed", "false alarms", "mean rank"])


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
            notes.append(f"{each.label} has not run, as it is now, on {listing(absent, 8)}.")
        if fewer_seeds:
            seeds = listing(sorted(set().union(*fewer_seeds.values()), key=str))
            notes.append(f"{each.label} has not run with seed {seeds} on {listing(fewer_seeds, 8)}.")
    if notes:
        notes.append(
            "An entry that lacks a series has no rank and no score, since it is spared that series' false alarms. "
            "That series' events count as missed."
        )
    return notes


def leaderboard_sheets(board: Leaderboard, tests: Sequence[PairTest]) -> dict[str, Sheet | None]:
    """Return the tables by the names of their files, with None for one that does not apply."""
    return {
        "leaderboard": leaderboard_sheet(board),
        "leaderboard_aspects": _aspects_sheet(board),
        "leaderboard_groups": _groups_sheet(board),
        "leaderboard_pairs": _pairs_sheet(board, tests),
        "leaderboard_series": _series_sheet(board),
    }


def _aspects_sheet(board: Leaderboard) -> Sheet:
    rows = []
    for each in board.contestants:
        aspects = [number(value) for value in each.aspects(board.beta).values()]
        rows.append([each.label, *aspects, number(float(each.seconds), 1), number(each.peak_memory / 1e9 or None, 2)])
    notes = ["The time is the detector's own, summed over the series. Memory is its process's peak on any of them."]
    header = ["detector", *ASPECTS.values(), "time (s)", "peak memory (GB)"]
    title = "The five aspects, pooled, with time and memory"
    sheet = Sheet(title, header, rows, [f_note(board.beta), *notes], len(board.rivals))
    return with_best(sheet, highest=ASPECTS.values(), lowest=header[-2:])


def _groups_sheet(board: Leaderboard) -> Sheet | None:
    rows: list[list[str]] = []
    best: set[Position] = set()
    for group, own in board.groups().items():
        sheet = leaderboard_sheet(own)
        best |= {(len(rows) + row, column) for row, column in sheet.best}
        rows += [[group, *row[1:], row[0]] for row in sheet.rows]
    if not rows:
        return None
    header = ["group", *sheet.header[1:], "rank"]
    return Sheet("By group", header, rows, [f_note(board.beta)], keys=2, best=frozenset(best))


def _pairs_sheet(board: Leaderboard, tests: Sequence[PairTest]) -> Sheet | None:
    resamples, rows = Resamples(board), []
    for test in tests:
        first, second = (float(event_f(each.counts.sum(axis=0), board.beta)) for each in (test.first, test.second))
        lead = [signed(first - second), interval(*resamples.interval(test.first, minus=test.second))]
        differs = "yes" if test.corrected_p < statistics.SIGNIFICANCE else "no"
        rows.append([test.first.label, test.second.label, *lead, number(test.p), number(test.corrected_p), differs])
    notes = [
        f_note(board.beta),
        "The lead is in pooled event F, with a paired interval. p is from Wilcoxon's signed-rank test on each series' "
        "event F, and Holm's corrects it for the number of pairs. "
        f"A pair differs if that is below {statistics.SIGNIFICANCE}.",
        *left_out_note([row[:2] for row in rows], len(board.rivals)),
    ]
    header = ["detector", "against", "lead", "95% interval", "p", "Holm's p", "differs"]
    return Sheet("Every pair", header, rows, notes, keys=2) if rows else None


def _series_sheet(board: Leaderboard) -> Sheet:
    rows = []
    for position, series in enumerate(board.series):
        cells: list[str] = []
        for each in board.contestants:
            entry, (found, _, false_alarms) = each.entries[position], each.counts[position, :3]
            if each.finished[position]:
                values = {f"{COLUMN} found": float(found), f"{COLUMN} false alarms": float(false_alarms)}
                cells.append(Valued(f"{count(found)} and {count(false_alarms)}", values))
            else:
                cells.append(entry.status if entry and not entry.ok else "not run")
        rows.append([series.name, series.group, str(series.events), *cells])
    header = ["series", "group", "events", *(each.label for each in board.contestants)]
    return Sheet("By series", header, rows, ["A cell holds the events found and the false alarms."], keys=3)
