"""How the grid affects the score: a label that starts and ends between two rows is over before a row shows it."""

from dataclasses import dataclass

import numpy as np

from esabench.data.resample import Grid
from esabench.intervals import Intervals
from esabench.metrics.event_wise import Outcome, event_wise, match
from esabench.metrics.ratios import Metrics
from esabench.metrics.truth import LabelRows, Truth


@dataclass(frozen=True, eq=False)
class GridEffects:
    metrics: Metrics
    is_between_rows: np.ndarray
    """For each selected event: none of its label rows holds an instant of the grid."""
    is_missed_by_grid: np.ndarray
    """For each selected event: it is missed, but would be found if its label rows lasted until the next instant."""
    is_false_by_grid: np.ndarray
    """For each false alarm: it would meet a label row, if that lasted until the next instant of the grid."""


def grid_effects(truth: Truth, alarms: Intervals, outcome: Outcome, period: int, beta: float) -> GridEffects:
    """Return the misses and false alarms that only the grid causes. The grid starts at `truth.start`."""
    grid = Grid(truth.start, period, (truth.end - truth.start) // period + 1)
    first, last = grid.row_from(truth.rows.start), grid.row_until(truth.rows.end)
    is_between_rows = ~truth.any_by_event(truth.rows, first <= last)

    until_next_row = truth.ending_at(grid.times(grid.row_from(truth.all_rows.end)))
    fragments, labelled, false = until_next_row.rows.merged(), until_next_row.labelled, outcome.false_alarms
    is_missed_by_grid = truth.any_by_event(fragments, alarms.meets(fragments.start, fragments.end + 1))
    is_missed_by_grid &= ~outcome.detected
    is_false_by_grid = Intervals.of(*false.overlapping(labelled.starts, labelled.ends + 1)).to_flags(len(false))

    metrics: Metrics = {
        "events_between_rows": int(is_between_rows.sum()),
        "labelled_rows_event_f": _event_f(truth, _perfect_alarms(truth.rows, grid), beta),
        "all_labelled_rows_event_f": _event_f(truth, _perfect_alarms(truth.all_rows, grid), beta),
        "tolerant_event_f": _event_f(truth.ending_at(truth.all_rows.end + period), alarms, beta),
        "missed_by_grid": int(is_missed_by_grid.sum()),
        "false_alarms_by_grid": int(is_false_by_grid.sum()),
    }
    return GridEffects(metrics, is_between_rows, is_missed_by_grid, is_false_by_grid)


def _perfect_alarms(labels: LabelRows, grid: Grid) -> Intervals:
    """Return the alarms of a detector that flags the grid rows in each label row, or the next one if there are none."""
    first, last = grid.row_from(labels.start), grid.row_until(labels.end)
    return Intervals.of(grid.times(first), grid.times(np.maximum(first, last) + 1))


def _event_f(truth: Truth, alarms: Intervals, beta: float) -> float | None:
    if not len(truth):
        return None
    return event_wise(match(truth, alarms.clip(truth.start, truth.end + 1)), beta)["event_f"]
