"""What several commands print."""

from collections.abc import Sequence
from dataclasses import replace

from esabench.ranking.marks import marks_of
from esabench.ranking.standings import Standing, standings
from esabench.report.figures.plots import FigureSettings, SearchSection
from esabench.report.sections import shown_leaderboards, shown_standings
from esabench.report.tables.caveats import ranking_warnings
from esabench.report.tables.comparison import comparison_table
from esabench.report.tables.details import phase_table
from esabench.report.tables.formats import show
from esabench.report.tables.leaderboard import leaderboard_table
from esabench.report.tables.other_metrics import own_metrics_table, sample_table
from esabench.report.tables.rankings import ranking_table
from esabench.report.tables.side_by_side import collections_table
from esabench.report.tables.single import aspects_table
from esabench.report.tables.uncertainty import uncertainty_table
from esabench.report.writer import Destination, write_report
from esabench.store.runs import StoredRun

_MOST_ROWS = 100


def show_run(run: StoredRun) -> None:
    """Print a run's five aspects, its counts, its warnings, its look-ahead and its folder."""
    (standing,) = standings([run])
    table = aspects_table(f"{standing.entries[0].label} on {standing.title}", run.metrics, run.record.own_metrics)
    show(replace(table, notes=[*table.notes, *ranking_warnings(standing.entries)]))
    if run.record.device:
        preparation = "" if standing.is_causal else " The official preparation (mission.causal=false) reads ahead."
        print(f"Look-ahead: {run.record.look_ahead}.{preparation}")
        for mark in marks_of(standing.entries[0]):
            print(f"Marked '{mark.text}'. {mark.note}")
    comparison = comparison_table(standing, is_short=True)
    if comparison and comparison.rows:
        show(comparison)
    print("The other metrics are in the run's metrics.json and in `esabench report`.")
    print(f"Run: {run.folder}")


def show_and_write(
    found: Sequence[Standing],
    destination: Destination,
    figures: FigureSettings,
    with_series: bool = False,
    searches: Sequence[SearchSection] = (),
) -> None:
    """Print the main tables and write the report. A collection's series are left out, unless `with_series`."""
    for standing in shown_standings(found, with_series):
        show(ranking_table(standing), _MOST_ROWS)
        if standing.ranking and len(found) == 1:  # Of several, only the rankings fit a screen.
            show(uncertainty_table(standing))
            show(sample_table(standing), _MOST_ROWS)
        show(own_metrics_table(standing), _MOST_ROWS)
        show(comparison_table(standing, is_short=True))
        phases = phase_table(standing, found)
        if phases and phases.columns[-1].name == standing.record.phase:
            show(phases)
    boards = shown_leaderboards(found)
    for board in boards:
        show(leaderboard_table(board))
    show(collections_table(boards))
    write_report(found, destination, figures, with_series, searches)
    print(f"\nReport: {destination.page}")


def exit_code(runs: Sequence[StoredRun]) -> int:
    return 0 if all(run.ok or run.record.chance for run in runs) else 1
