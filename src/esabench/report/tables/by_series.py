"""A leaderboard series by series, the worst first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from esabench.ranking.leaderboard import Contestant, Leaderboard, SeriesResult, value_on_series
from esabench.ranking.standings import natural
from esabench.report.tables.table import SCORE, WHOLE, Column, Format, Table, count, number

_SCORE_AND_COUNTS = Format(
    lambda score, found, false: f"{number(score)} ({count(found)}; {count(false)})",
    ("{} score", "{} found", "{} false alarms"),
)


@dataclass(frozen=True)
class _Result:
    """An entry's result on one series, or the mean of several entries'."""

    score: float | None = None
    found: float | None = None
    false_alarms: float | None = None
    failure: str = ""
    """Why there is no result."""


@dataclass(frozen=True, eq=False)
class BySeries:
    board: Leaderboard
    entries: Sequence[Contestant]
    """Those that get a column."""

    @cached_property
    def series(self) -> list[SeriesResult]:
        """The series of each row."""
        return [self.board.series[position] for position in self._order]

    @cached_property
    def table(self) -> Table:
        objective = self.board.objective
        columns = [
            Column("series", [series.name for series in self.series]),
            Column("group", [series.group for series in self.series]),
            Column("events", [series.events for series in self.series], WHOLE),
            Column(f"mean {objective.title}", [self._means[position].score for position in self._order], SCORE),
        ]
        for each in self.entries:
            results = [self._result(each, position) for position in self._order]
            values = [(own.score, own.found, own.false_alarms) for own in results]
            columns.append(Column(each.label, values, _SCORE_AND_COUNTS, marks=[own.failure for own in results]))
        notes = [
            f"A cell holds the entry's {objective.title} on that series, and in brackets the events found and the "
            "false alarms. The mean leaves out chance baselines and failures. The series with the worst mean come "
            "first, and among equals those with most misses and false alarms."
        ]
        return Table("By series", columns, notes, keys=3)

    def orders(self) -> list[list[int]]:
        """Return the table's row numbers as each column sorts them: the worst, the fewest or the first name first."""
        rows = range(len(self.series))
        keys: list[list[Any]] = [
            [natural(series.name) for series in self.series],
            [natural(series.group) for series in self.series],
            [series.events for series in self.series],
            list(rows),
            *([self._merit(self._result(each, i), i) for i in self._order] for each in self.entries),
        ]
        return [sorted(rows, key=own.__getitem__) for own in keys]

    @cached_property
    def _order(self) -> list[int]:
        series = self.board.series
        return sorted(range(len(series)), key=lambda i: (self._merit(self._means[i], i), natural(series[i].name)))

    @cached_property
    def _means(self) -> list[_Result]:
        """Each series' mean over the entries that finished it. Chance baselines count only if there is no other."""
        entries = [each for each in self.board.contestants if not each.is_chance] or self.board.contestants
        means = []
        for position in range(len(self.board.series)):
            results = [self._result(each, position) for each in entries]
            by_field = zip(*((own.score, own.found, own.false_alarms) for own in results))
            defined = [[value for value in values if value is not None] for values in by_field]
            score, found, false_alarms = (fmean(values) if values else None for values in defined)
            means.append(_Result(score, found, false_alarms))
        return means

    def _result(self, each: Contestant, position: int) -> _Result:
        entry, finished, metric = each.entries[position], each.finished[position], self.board.objective.name
        if not finished:
            return _Result(failure=entry.status if entry and not entry.ok else "not run")
        score = value_on_series(finished, metric) if self.board.series[position].counts_for(metric) else None
        found, _, false_alarms, *_ = each.counts[position].tolist()
        return _Result(score, found, false_alarms)

    def _merit(self, result: _Result, position: int) -> tuple[float, float]:
        """Return a key that sorts failures first, then the worst score, and last a series that cannot have one."""
        series, objective = self.board.series[position], self.board.objective
        if result.found is None or result.false_alarms is None:
            return -math.inf, -math.inf
        merit = objective.merit({objective.name: result.score}) if series.counts_for(objective.name) else math.inf
        return round(merit, 12), result.found - series.events - result.false_alarms


def series_table(board: Leaderboard) -> Table:
    return BySeries(board, board.contestants).table
