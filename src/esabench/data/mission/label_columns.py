"""Finding the events in a single file's label column, and any other column that would leak them."""

import re

import numpy as np

from esabench.data.formats.names import plain
from esabench.data.formats.tables import RawTable
from esabench.data.mission.findings import usual_step
from esabench.intervals import Intervals

_NAMES_LABELS = re.compile(r"anomal|label|changepoint|groundtruth|outlier|^(is)?attack")
_NAMES_EVENTS = re.compile(
    r"fault|failure|event|incident|class|category|type|kind|cause|target|severity|comment|note|^y$"
)
_MOST_CLASSES = 20
_STEPS_IN_A_GAP, _SHORTEST_GAP = 10, 30 * 60 * 10**9


def labelled_runs(table: RawTable, times: np.ndarray, header: str) -> Intervals:
    """Return the spans of the runs of labelled rows, each to just after its last row."""
    flags, is_other = table.flags_or_other(header)
    table.refuse(is_other, header, "is not a label; write 1 or 0, or set mission.label_column to another column.")
    order = np.argsort(times, kind="stable")
    runs = Intervals.from_flags(flags[order])
    return Intervals.of(times[order[runs.starts]], times[order[runs.ends - 1]] + 1)


def cut_at_gaps(spans: Intervals, times: np.ndarray) -> Intervals:
    """Return the spans without the gaps in the recording: over ten usual steps, and over half an hour, with no row."""
    times = np.unique(times)
    step = usual_step(times)
    if step is None:
        return spans
    recorded = Intervals.of(times, times + 1, gap=max(_STEPS_IN_A_GAP * step, _SHORTEST_GAP))
    return spans.intersection(recorded)


def is_named_as_labels(table: RawTable, header: str) -> bool:
    """Return whether a header suggests labels, as `changepoint` does. An orbit's `true_anomaly` does not."""
    if not _NAMES_LABELS.search(plain(header)):
        return False
    values, _ = table.numbers_or_text(header)
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) <= _MOST_CLASSES and bool((distinct == np.rint(distinct)).all())


def repeats_labels(table: RawTable, header: str, is_labelled: np.ndarray, times: np.ndarray) -> bool:
    """Return whether a column of flags, or one like `fault_type`, marks most events and nothing else.

    It may also mark the row after an event, as a column of change points does.
    """
    order = np.argsort(times, kind="stable")
    labelled = is_labelled[order]
    is_outside = ~labelled & ~np.append(False, labelled[:-1])
    if not labelled.any() or not is_outside.any() or table.cells(header).iloc[order[is_outside][:100]].nunique() > 1:
        return False
    if not _NAMES_EVENTS.search(plain(header)) and table.flags_or_other(header)[1].any():
        return False
    cells = table.text(header, optional=True).to_numpy()[order]
    is_marked = cells != cells[is_outside][0]
    events, marks = Intervals.from_flags(labelled), Intervals.from_flags(is_marked)
    return not is_marked[is_outside].any() and bool(marks.meets(events.starts, events.ends + 1).mean() > 0.5)
