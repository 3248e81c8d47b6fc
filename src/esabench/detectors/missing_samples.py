"""Missing samples: a channel has been silent for far longer than it usually is. Held values hide that on the grid."""

import numpy as np
from numba import njit

from esabench.console import progress
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.threads import MOST_READERS, thread_map

MARGIN = 3
"""A silence of this many usual intervals has a score of 1."""
_RECENT = 100  # A long interval that came twice among this many is the channel's new rhythm.


class MissingSamples:
    """A row's score is the time since the channel's latest sample, over three times its usual longest interval.

    Examples
    --------
    >>> esabench.run("missing_samples", "mission=demo")
    """

    rows_read_ahead = rows_of_history = 0
    samples_of_history = _RECENT + 1

    def fit(self, train: Telemetry) -> None:
        def learn(name: str) -> int:
            return usual_interval(name, train.raw(name), train.grid)

        self._intervals = dict(zip(train.targets, thread_map(learn, train.targets, MOST_READERS)))

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.empty((len(test), len(test.targets)), np.float32, order="F")

        def fill(position: int) -> None:
            name = test.targets[position]
            silence_scores(test.raw(name).times, test.grid, self._intervals[name], scores[:, position])

        with progress("Scoring", len(test.targets)) as task:
            for _ in thread_map(fill, range(len(test.targets)), MOST_READERS):
                task.advance()
        return scores


def usual_interval(name: str, samples: Samples, grid: Grid) -> int:
    """Return the longest usual time between two unlabelled training samples, in nanoseconds.

    One interval in a hundred, and two at most, may be an outage that nobody labelled, so the longest are passed over.
    A channel with no two such samples in a row gets the length of the training part.
    """
    is_nominal = np.asarray(samples.codes == 0)
    require(is_nominal.any(), f"'{name}' has no unlabelled training sample; leave it out or train on more data.")
    intervals = np.diff(samples.times)[is_nominal[1:] & is_nominal[:-1]]
    if not len(intervals):
        return grid.rows * grid.period
    position = len(intervals) - 1 - min(len(intervals) // 100, 2)
    intervals.partition(position)
    return int(intervals[position])


def silence_scores(times: np.ndarray, grid: Grid, usual: int, out: np.ndarray) -> None:
    """Write each row's score into `out`. Before the first sample, the silence counts from the grid's start."""
    _silence_scores(times, grid.start, grid.period, grid.goes_on, usual, out)


@njit(cache=True, nogil=True)
def _silence_scores(times: np.ndarray, start: int, period: int, goes_on: bool, usual: int, out: np.ndarray) -> None:
    arrived, latest, recent = 0, start, -1
    for row in range(len(out)):
        now = start + row * period
        while arrived < len(times) and times[arrived] <= now:
            latest, recent = times[arrived], -1
            arrived += 1
        if row == len(out) - 1 and not goes_on:
            # The last row is rounded up from the data's end, after which nothing is missing.
            now = max(now - period, latest)
        if recent < 0 and now - latest > usual:  # It takes time, so it waits until it matters.
            recent = _second_longest_interval(times[max(arrived - _RECENT - 1, 0) : arrived])
        out[row] = (now - latest) / max(usual, recent) / MARGIN


@njit(cache=True, nogil=True)
def _second_longest_interval(times: np.ndarray) -> int:
    longest = second = 0
    for position in range(1, len(times)):
        interval = times[position] - times[position - 1]
        second = max(second, min(longest, interval))
        longest = max(longest, interval)
    return second
