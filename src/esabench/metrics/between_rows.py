"""What the grid hides: labels that hold none of its instants, and so are over before any row can show them."""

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
    """For each selected event: it is missed, but an alarm meets it once its label rows last until the next instant."""
    is_false_by_grid: np.ndarray
    """The same for each false alarm: it meets a label row once that lasts until the next instant."""


def grid_effects(truth: Truth, alarms: Intervals, outcome: Outcome, period: int, beta: float) -> GridEffects:
    """Return what a grid of this period, which starts with the span, does to the outcome of some alarms."""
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
        "labelled_rows_event_f": _event_f(truth, _flagging(truth.rows, grid), beta),
        "all_labelled_rows_event_f": _event_f(truth, _flagging(truth.all_rows, grid), beta),
        "tolerant_event_f": _event_f(truth.ending_at(truth.all_rows.end + period), alarms, beta),
        "missed_by_grid": int(is_missed_by_grid.sum()),
        "false_alarms_by_grid": int(is_false_by_grid.sum()),
    }
    return GridEffects(metrics, is_between_rows, is_missed_by_grid, is_false_by_grid)


def _flagging(labels: LabelRows, grid: Grid) -> Intervals:
    """Return the alarms of a detector that flags the grid rows in each label row, or the next one if there are none."""
    first, last = grid.row_from(labels.start), grid.row_until(labels.end)
    return Intervals.of(grid.times(first), grid.times(np.maximum(first, last) + 1))


def _event_f(truth: Truth, alarms: Intervals, beta: float) -> float | None:
    if not len(truth):
        return None
    return event_wise(match(truth, alarms.clip(truth.start, truth.end + 1)), beta)["event_f"]
