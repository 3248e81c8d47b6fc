"""Several leaderboards in one table, with a row for each entry: collections, or one collection's groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from esabench.errors import listing
from esabench.ranking.leaderboard import Contestant, Leaderboard, labels_across
from esabench.ranking.objective import Objective
from esabench.ranking.standings import marked
from esabench.report.tables.caveats import preparation_notes
from esabench.report.tables.columns import LOOK_AHEAD, marks_columns, marks_notes, order_note
from esabench.report.tables.first_place import doubts, luck_notes
from esabench.report.tables.public_benchmarks import PublishedMethod, published_methods
from esabench.report.tables.table import COUNT, REMARKS, SCORE, Column, Table, f_note
from esabench.store.look_ahead import longest

_MEANS_NOTE = "Event F is that of a seed's summed counts, and any metric beyond the five aspects a mean over series."


@dataclass(frozen=True)
class _Row:
    label: str
    ours: dict[str, Contestant]
    published: dict[str, PublishedMethod]
    """Both are by the leaderboard's heading, and one of them is empty."""
    mean: float | None = None
    """The mean of the deciding metric over the leaderboards, if the row has it on all on which it is defined."""

    @property
    def kind(self) -> str:
        if self.published:
            return "published"
        return "chance" if any(each.is_chance for each in self.ours.values()) else ""


def collections_table(boards: Sequence[Leaderboard]) -> Table | None:
    """Return the main table of a paper, or None for fewer than two leaderboards."""
    if len(boards) < 2:
        return None
    by_name, objective = {board.name: board for board in boards}, boards[0].objective
    rows = _our_rows(by_name) + _published_rows(by_name, most=1)
    columns = [_metric(rows, name, each) for name in by_name for each in _shown_metrics(objective)]
    best = max if objective.higher_is_better else min
    columns.append(Column(f"mean {objective.title}", [row.mean for row in rows], SCORE, best, group="mean"))
    reads = [longest(each.look_ahead for each in row.ours.values()) if row.ours else None for row in rows]
    columns.append(Column("look-ahead", [(each and each.seconds, each and str(each)) for each in reads], LOOK_AHEAD))
    notes = [
        _first_places(boards, rows),
        order_note(f"the mean of {objective.title} over the collections", objective),
        *_gaps(by_name, rows),
        _MEANS_NOTE,
        *dict.fromkeys(f_note(board.beta) for board in boards),
        _sizes(by_name),
        *dict.fromkeys(note for board in boards for note in preparation_notes(board.series[0].standing)),
    ]
    simulated = [board.name for board in boards if board.is_simulated]
    title = f"Results on {len(boards)} collections, side by side"
    if 0 < len(simulated) < len(boards):
        title += f" (simulated data: {listing(simulated)})"
    title = marked(title, "simulated" if len(simulated) == len(boards) else "")
    return _table(title, rows, columns, notes)


def groups_table(board: Leaderboard) -> Table | None:
    """Return None if the leaderboard has only one group."""
    groups = {group or "no group": own for group, own in board.groups().items()}
    if not groups:
        return None
    position = {each.key: number for number, each in enumerate(board.contestants)}
    rows = sorted(_our_rows(groups), key=lambda row: position[next(iter(row.ours.values())).key])
    rows += _published_rows(groups)
    columns = []
    for name in groups:
        columns += [
            _metric(rows, name, board.objective),
            _total(rows, name, "found"),
            _total(rows, name, "false_alarms"),
        ]
    return _table("By group", rows, columns, [f"{f_note(board.beta)} {_MEANS_NOTE}", _sizes(groups)])


def _shown_metrics(objective: Objective) -> list[Objective]:
    """Return the deciding metric and one other, so that one needs a threshold and one does not."""
    return [objective, Objective("vus_pr" if objective.name == "event_f" else "event_f")]


def _our_rows(boards: Mapping[str, Leaderboard]) -> list[_Row]:
    """Return a row for each entry: the best mean first, then those that lack a leaderboard, and chance last."""
    by_key: dict[tuple[str, str], dict[str, Contestant]] = {}
    for name, board in boards.items():
        for each in board.contestants:
            by_key.setdefault(each.key, {})[name] = each
    objective, rows = next(iter(boards.values())).objective, []
    labels, scored = labels_across(list(boards.values())), sum(bool(board.counted) for board in boards.values())
    for key, own in by_key.items():
        values = [value for each in own.values() if (value := each.metrics[objective.name]) is not None]
        rows.append(_Row(labels[key], own, {}, fmean(values) if 0 < len(values) == scored else None))
    return sorted(rows, key=lambda row: (row.kind, -objective.merit({objective.name: row.mean}), -len(row.ours)))


def _published_rows(boards: Mapping[str, Leaderboard], most: int | None = None) -> list[_Row]:
    by_method: dict[str, dict[str, PublishedMethod]] = {}
    for name, board in boards.items():
        for method in published_methods(board)[:most]:
            by_method.setdefault(method.name, {})[name] = method
    return [_Row(method, {}, own) for method, own in by_method.items()]


def _metric(rows: Sequence[_Row], board: str, metric: Objective) -> Column:
    values, by_seed, marks = [], [], []
    for row in rows:
        ours, theirs = row.ours.get(board), row.published.get(board) if metric.name == "event_f" else None
        values.append(ours.metrics[metric.name] if ours else theirs and theirs.event_f)
        by_seed.append(ours.values(metric.name) if ours else [])
        marks.append(theirs.bound if theirs else "incomplete" if ours and ours.failed else "")
    best = max if metric.higher_is_better else min
    return Column(f"{board} {metric.title}", values, SCORE, best, by_seed, marks, group=board)


def _total(rows: Sequence[_Row], board: str, name: str) -> Column:
    values, by_seed = [], []
    for row in rows:
        ours, theirs = row.ours.get(board), row.published.get(board)
        values.append(ours.total(name) if ours and ours.ok else getattr(theirs, name, None))
        by_seed.append([each.total(name) for each in ours.by_seed] if ours else [])
    best = max if name == "found" else min
    return Column(f"{board} {name.replace('_', ' ')}", values, COUNT, best, by_seed, group=board)


def _table(title: str, rows: Sequence[_Row], figures: Sequence[Column], notes: Sequence[str]) -> Table:
    """Return the figures between the rows' names and their marks, with chance and published methods below the line."""
    columns = [
        Column("detector", [row.label for row in rows]),
        *figures,
        *marks_columns(row.ours.values() for row in rows),
        Column("kind", [row.kind for row in rows], REMARKS),
    ]
    marks = marks_notes([each for row in rows for each in row.ours.values()])
    published = dict.fromkeys(method.note for row in rows for method in row.published.values())
    return Table(title, columns, [*notes, *marks, *published], sum(not row.kind for row in rows))


def _sizes(boards: Mapping[str, Leaderboard]) -> str:
    sizes = [f"{len(board.series):,} and {board.events:,} in {name}" for name, board in boards.items()]
    return f"The numbers of series and of events are {'; '.join(sizes)}."


def _first_places(boards: Sequence[Leaderboard], rows: Sequence[_Row]) -> str:
    """Return who is first on each leaderboard, under the rows' labels, which one leaderboard alone may not have."""
    labels, verdicts = {each: row.label for row in rows for each in row.ours.values()}, []
    contested = [board for board in boards if len(board.ranks) > 1]
    if not contested:
        return "No entry has a rival."
    clear = [board for board in contested if not doubts(board, board.rivals[0].label)]
    for board in contested:
        firsts = [labels[each] for each, rank in board.ranks.items() if rank == 1]
        how = "tied" if len(firsts) > 1 else "clearly" if board in clear else "but not clearly"
        verdicts.append(f"on {board.name}, {listing(firsts, 3)}, {how}")
    luck = luck_notes([(labels[each], each) for board in contested for each in board.rivals], bool(clear))
    return " ".join([f"First in {boards[0].objective.title}: {'; '.join(verdicts)}.", *luck])


def _gaps(boards: Mapping[str, Leaderboard], rows: Sequence[_Row]) -> list[str]:
    """Return the notes that say which leaderboards the mean leaves out, and why an entry has no mean."""
    title, notes = next(iter(boards.values())).objective.title, []
    if unscored := [name for name, board in boards.items() if not board.counted]:
        notes.append(f"The mean leaves out {listing(unscored)}, where {title} is undefined.")
    if any(row.ours and row.mean is None for row in rows):
        notes.append("An entry has no mean if it lacks a value on a collection.")
    if any(each.failed for row in rows for each in row.ours.values()):
        notes.append("It is incomplete if it failed, or has not run, on some of the series.")
    return notes
