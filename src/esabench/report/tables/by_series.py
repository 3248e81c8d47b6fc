"""A leaderboard series by series."""

from esabench.ranking.leaderboard import Leaderboard
from esabench.report.tables.table import WHOLE, Column, Format, Table, count

_FOUND_AND_FALSE = Format(
    lambda found, false: f"{count(found)} and {count(false)}", ("{} found", "{} false alarms"), is_numeric=False
)


def series_table(board: Leaderboard) -> Table:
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
