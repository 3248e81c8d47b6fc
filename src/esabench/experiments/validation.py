"""Whether a validation part holds enough events to tune on."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esabench.console import warn
from esabench.data.formats.times import DAY, iso
from esabench.dataset.dataset import Dataset
from esabench.errors import require
from esabench.metrics.truth import Selection, Truth

_ENOUGH = 10


def check_validation(config: Mapping[str, Any], events: Selection) -> None:
    """Refuse a validation part without events, and warn of one with few. `config` is the test split's."""
    data = Dataset(config)
    grid, start = data.grids.grid.part(data.training_rows), data.split.validation_start

    def truth(start: int) -> Truth:
        return Truth(data.catalog, data.scored, min(start, grid.end), grid.end, events)

    whole = truth(grid.start)
    # An event counts from a date on if any of its rows starts after it.
    latest = np.sort(-whole.earliest_by_event(whole.rows, -whole.rows.start))
    advice = f"the training rows hold only {len(latest)} in all"
    if len(latest) >= _ENOUGH:
        date = int(latest[-_ENOUGH]) // DAY * DAY
        date = date if date > grid.start else int(grid.times(grid.row_until(latest[-_ENOUGH])))
        advice = f"mission.validation_start={iso(date).removesuffix('T00:00:00')} gives {len(truth(date))} events"
    require(start is not None, f"tune needs mission.validation_start; {advice}.")
    count = len(truth(int(grid.times(grid.row_from(start or 0)))))
    require(count, f"The validation part holds no selected event, so there is nothing to tune on; {advice}.")
    if count < _ENOUGH:
        warn(f"The validation part holds only {count} selected events, so the winner owes much to luck; {advice}.")
