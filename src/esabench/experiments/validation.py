"""The training rows on which a search judges its trials: the validation part, or several folds."""

import numpy as np

from esabench.config.overrides import override
from esabench.console import warn
from esabench.data.formats.times import DAY, iso
from esabench.errors import require
from esabench.metrics.truth import Truth
from esabench.pipeline.job import Job

_ENOUGH_EVENTS = 10


def validation_parts(job: Job, folds: int) -> list[list[str]]:
    """Return the overrides of each part that is validated on, given a job on the test split.

    It refuses parts without events, and warns of few.
    """
    data = job.dataset
    grid = data.grids.grid.part(data.training_rows)

    def truth(start: int) -> Truth:
        return Truth(data.catalog, data.scored, min(start, grid.end), grid.end, job.evaluation.events)

    whole = truth(grid.start)
    # An event counts from a date on if any of its rows starts after it.
    latest = np.sort(-whole.earliest_by_event(whole.rows, -whole.rows.start))
    advice = f"the training rows hold only {len(latest)} in all"
    if len(latest) >= _ENOUGH_EVENTS:
        date = int(latest[-_ENOUGH_EVENTS]) // DAY * DAY
        date = date if date > grid.start else int(grid.times(grid.row_until(latest[-_ENOUGH_EVENTS])))
        advice = f"mission.validation_start={iso(date).removesuffix('T00:00:00')} gives {len(truth(date))} events"

    if folds == 1:
        start = data.split.validation_start
        require(start is not None, f"tune needs folds=3 or mission.validation_start; {advice}.")
        starts, parts = [int(grid.times(grid.row_from(start or 0)))], [["split=validation"]]
        advice += ", and folds=3 validates on three quarters of them" if len(latest) < _ENOUGH_EVENTS else ""
    else:
        require(grid.rows > 2 * folds, f"folds={folds} is too many for {grid.rows} training rows.")
        starts = [int(grid.times(grid.rows * fold // (folds + 1))) for fold in range(1, folds + 1)]
        for event in np.argsort(whole.event_starts):  # An event that a fold's end cut in two would count twice.
            first, last = whole.event_starts[event], whole.event_ends[event]
            starts = [int(grid.times(grid.row_until(last) + 2)) if first < each <= last else each for each in starts]
        require(
            len(set(starts)) == folds and starts[-1] < grid.end,
            f"folds={folds} leaves a fold that one event covers; use fewer.",
        )
        parts = [["split=validation", override("mission.validation_start", iso(start))] for start in starts]
        for part, end in zip(parts, starts[1:]):
            part.append(override("mission.test_start", iso(end)))

    count = len(truth(starts[0]))
    require(count, f"The validation part holds no selected event, so there is nothing to tune on; {advice}.")
    if count < _ENOUGH_EVENTS:
        warn(f"The validation part holds only {count} selected events, so the winner owes much to luck; {advice}.")
    return parts
