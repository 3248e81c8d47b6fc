"""A warning that names the rows on which a detector cannot raise an alarm, such as those before its first window."""

from collections import defaultdict

import numpy as np

from esabench.console import warn
from esabench.data.formats.times import iso
from esabench.data.telemetry import Telemetry
from esabench.errors import listing
from esabench.intervals import Intervals
from esabench.protocols import Threshold


def warn_of_unjudged_rows(name: str, threshold: Threshold, data: Telemetry, scores: np.ndarray) -> None:
    """Warn of the rows that have no score, and of the first rows, which a threshold with a `warm_up` never flags."""
    is_unjudged = np.isnan(scores).reshape(len(data), -1)
    warm_up = getattr(threshold, "warm_up", 0)
    if isinstance(warm_up, int):
        is_unjudged[:warm_up] = True

    targets_by_rows: dict[str, list[str]] = defaultdict(list)
    for target, column in zip(data.targets, is_unjudged.T):
        if column.any():
            targets_by_rows[_describe_rows(column, data)].append(target)
    for rows, targets in targets_by_rows.items():
        where = f" on {listing(targets)}" if len(targets) < is_unjudged.shape[1] else ""
        advice = " Let the file begin earlier than the rows that matter." if is_unjudged[0].any() else ""
        warn(f"{name} could not judge {rows}{where}, so it raises no alarm there.{advice}", of_run=False)


def _describe_rows(is_unjudged: np.ndarray, data: Telemetry) -> str:
    ranges, grid = Intervals.from_flags(is_unjudged), data.grid
    spans = [
        f"{iso(grid.start + int(first) * grid.period)} to {iso(grid.start + int(stop - 1) * grid.period)}"
        for first, stop in zip(ranges.starts, ranges.ends)
    ]
    return f"{int(is_unjudged.sum()):,} of {len(data):,} rows ({listing(spans)})"
