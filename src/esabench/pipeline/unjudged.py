"""Saying on which rows of new telemetry a detector could raise no alarm, as before its first window is full."""

from collections import defaultdict

import numpy as np

from esabench.console import warn
from esabench.data.formats.times import iso
from esabench.data.telemetry import Telemetry
from esabench.detectors.ensemble import Ensemble
from esabench.errors import listing
from esabench.intervals import Intervals
from esabench.protocols import Model, Threshold


def warn_of_unjudged_rows(name: str, model: Model, threshold: Threshold, data: Telemetry, scores: np.ndarray) -> None:
    """Warn of the rows that have no score, and of those that the threshold spends on its `warm_up`."""
    if isinstance(model, Ensemble):
        for member in model.members:
            own = np.asarray(member.model.score(data), float)
            warn_of_unjudged_rows(f"{name}'s member {member.name}", member.model, member.threshold, data, own)
    is_unjudged = np.isnan(scores).reshape(len(data), -1)
    warm_up = getattr(threshold, "warm_up", 0)
    if isinstance(warm_up, int):
        is_unjudged[:warm_up] = True

    targets_by_rows: dict[str, list[str]] = defaultdict(list)
    for target, column in zip(data.targets, is_unjudged.T):
        if column.any():
            targets_by_rows[_described(column, data)].append(target)
    for rows, targets in targets_by_rows.items():
        where = f" on {listing(targets)}" if len(targets) < is_unjudged.shape[1] else ""
        advice = " Let the file begin earlier than the rows that matter." if is_unjudged[0].any() else ""
        warn(f"{name} could not judge {rows}{where}, so it raises no alarm there.{advice}", of_run=False)


def _described(is_unjudged: np.ndarray, data: Telemetry) -> str:
    ranges, grid = Intervals.from_flags(is_unjudged), data.grid
    spans = [
        f"{iso(grid.start + int(first) * grid.period)} to {iso(grid.start + int(stop - 1) * grid.period)}"
        for first, stop in zip(ranges.starts, ranges.ends)
    ]
    return f"{int(is_unjudged.sum()):,} of {len(data):,} rows ({listing(spans)})"
