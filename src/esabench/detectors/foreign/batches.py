"""Scoring a long series with an estimator that wants its rows in memory, and may read the rows around each."""

import warnings
from collections.abc import Callable

import numpy as np

from esabench.console import progress
from esabench.detectors.chunks import slices

_TRIAL_ROWS = 200


def context_for(window: int) -> int:
    """Return how many rows on either side of a chunk a time-series estimator with this window is given."""
    return 2 * window + 16


def score_in_batches(
    score: Callable[[np.ndarray], np.ndarray],
    read: Callable[[slice], np.ndarray],
    rows: int,
    chunk_rows: int,
    context: int,
) -> np.ndarray:
    """Return `score(read(slice(0, rows)))`, computed in chunks if a trial shows that this gives the same scores.

    Each chunk is read with `context` rows on either side. `score` must leave the estimator as it is.
    """
    if rows <= chunk_rows + 2 * context or _depends_on_batch(score, read(slice(0, _TRIAL_ROWS + 2 * context)), context):
        return score(read(slice(0, rows)))
    parts = []
    with progress("Scoring", rows) as task:
        for chunk in slices(rows, chunk_rows):
            first, stop = max(chunk.start - context, 0), min(chunk.stop + context, rows)
            parts.append(score(read(slice(first, stop)))[chunk.start - first : chunk.stop - first])
            task.advance(chunk.stop - chunk.start)
    return np.concatenate(parts)


def _depends_on_batch(score: Callable[[np.ndarray], np.ndarray], sample: np.ndarray, context: int) -> bool:
    """Return whether some rows get other scores among other rows, beyond the context that a chunk comes with."""
    others = 3 * np.resize(sample, (101, sample.shape[1])) + 5
    inner = slice(context, context + _TRIAL_ROWS)
    with warnings.catch_warnings(action="ignore"):
        try:
            alone = score(sample)[inner]
            among_others = score(np.vstack([others, sample, others]))[len(others) :][inner]
        except Exception:  # It refuses so few rows, or such values. Giving it all rows is never wrong.
            return True
        return not np.isfinite(alone).all() or not np.allclose(alone, among_others, 1e-4, 1e-4 * alone.std())
