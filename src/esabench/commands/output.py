"""What several commands print."""

from collections.abc import Sequence
from dataclasses import replace

from esabench.console import duration
from esabench.ranking.standings import Standing, standings
from esabench.report.figures.settings import FigureSettings
from esabench.report.sections import shown_leaderboards, shown_standings
from esabench.report.tables.caveats import ranking_caveats
from esabench.report.tables.comparison import comparison_sheet, in_short
from esabench.report.tables.leaderboard import leaderboard_sheet
from esabench.report.tables.other_metrics import sample_sheet
from esabench.report.tables.own_metrics import own_metrics_sheet
from esabench.report.tables.phases import phase_sheet
from esabench.report.tables.rankings import ranking_sheet, uncertainty_sheet
from esabench.report.tables.single import metrics_sheet
from esabench.report.terminal import show
from esabench.report.writer import Destination, write_report
from esabench.store.runs import StoredRun


def show_run(run: StoredRun) -> None:
    (standing,) = standings([run])
    sheet = metrics_sheet(f"{run.detector} on {standing.title}", run.metrics, run.record.own_metrics)
    show(replace(sheet, notes=[*sheet.notes, *ranking_caveats(standing, standing.entries)]))
    if run.record.device:
        print(f"Look-ahead: {run.record.look_ahead}.")
    delay = run.record.post_delay_seconds
    if delay:
        print(f"Post-processing decides on an alarm up to {duration(delay)} after the time at which it is stamped.")
    comparison = comparison_sheet(standing)
    if comparison and comparison.rows:
        show(comparison)
    print(f"Run: {run.folder}")


def show_and_write(
    found: Sequence[Standing], destination: Destination, figures: FigureSettings, with_series: bool = False
) -> None:
    """A collection is shown as its leaderboard alone, unless `with_series`."""
    for standing in shown_standings(found, with_series):
        show(ranking_sheet(standing))
        if standing.ranking and len(found) == 1:  # Of several, only the rankings fit a screen.
            show(uncertainty_sheet(standing))
            show(sample_sheet(standing))
        own = own_metrics_sheet(standing)
        if own:
            show(own)
        comparison = comparison_sheet(standing)
        if comparison:
            show(in_short(comparison))
        phases = phase_sheet(standing, found)
        if phases and phases.header[-1] == standing.record.phase:
            show(phases)
    for board in shown_leaderboards(found):
        show(leaderboard_sheet(board))
    write_report(found, destination, figures, with_series)
    print(f"\nReport: {destination.page}")


def exit_code(runs: Sequence[StoredRun]) -> int:
    return 0 if all(run.ok or run.record.chance for run in runs) else 1
