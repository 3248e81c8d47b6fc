"""One label and one score for each test row, which is what the sample-based metrics need."""

import numpy as np

from esabench.data.mission.catalog import LabelArrays
from esabench.data.standardize import Standardizer
from esabench.dataset.dataset import Dataset
from esabench.intervals import Intervals
from esabench.metrics.truth import Selection, selected_events


def row_labels(dataset: Dataset, events: Selection) -> tuple[np.ndarray, np.ndarray]:
    """Return two masks over the test rows: those of a selected event, and those that count at all.

    A row does not count if it belongs only to events that are not selected.
    """
    catalog, grid = dataset.catalog, dataset.test_grid
    labels, selected = catalog.label_arrays, selected_events(catalog.events, events)
    true, labelled = np.zeros((2, grid.rows), bool)
    for channel in dataset.scored:
        codes = dataset.test_codes(channel)
        marked = Intervals.from_flags(codes).positions()
        labelled[marked] = True
        on_channel = catalog.label_rows_on(channel)
        for code in np.unique(labels.code[on_channel]):
            rows = on_channel[labels.code[on_channel] == code]
            own, is_chosen = marked[codes[marked] == code], selected[labels.event[rows]]
            if not is_chosen.all():
                # A code names only a category. It belongs to the event of that category that was last under way.
                times = grid.times(own)
                is_latest = _last_seen(labels, rows[is_chosen], times) >= _last_seen(labels, rows[~is_chosen], times)
                own = own[is_chosen.any() & is_latest]
            true[own] = True
    return true, true | ~labelled


def _last_seen(labels: LabelArrays, rows: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return, for each time, the latest instant up to it that one of the label rows covers."""
    spans = Intervals.of(labels.start[rows], labels.end[rows])
    ends = np.append(np.iinfo(np.int64).min, spans.ends)
    return np.minimum(ends[np.searchsorted(spans.starts, times, "right")], times)


def row_scores(dataset: Dataset, scores: np.ndarray, in_raw_units: bool) -> np.ndarray:
    """Return each row's largest score on the scored channels. Raw units are first divided by the training std."""
    if scores.ndim == 1:
        return scores
    scales = Standardizer(binary=False).fit(dataset.train, dataset.scored).scale if in_raw_units else None
    largest = np.full(len(scores), np.nan, scores.dtype)
    for position, channel in enumerate(dataset.scored):
        column = scores[:, dataset.targets.index(channel)]
        np.fmax(largest, column if scales is None else column / float(scales[position]), out=largest)
    return largest
