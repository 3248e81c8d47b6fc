"""The detector that we advise: several causal statistics of each channel, held against the ranges seen so far."""

from collections.abc import Sequence

import numpy as np

from esabench.console import progress
from esabench.data.telemetry import Telemetry
from esabench.detectors.missing_samples import silence_scores, usual_interval
from esabench.detectors.recommended.channel import Channel
from esabench.detectors.recommended.forecast import command_columns
from esabench.errors import require_known
from esabench.threads import MOST_READERS, thread_map

PARTS = ("limits", "variation", "flat", "forecast", "commands", "novelty", "silence", "adaptation", "episodes")


class Recommended:
    """A score above 1 is an alarm. `without` names the PARTS to switch off.

    Examples
    --------
    >>> esabench.run("recommended", "mission=demo", "detector.model.without=[forecast]")
    """

    rows_read_ahead = 0

    def __init__(self, without: Sequence[str] = ()) -> None:
        for part in without:
            require_known("part", part, PARTS)
        self.without = list(without)

    @property
    def parts(self) -> list[str]:
        """The parts that are switched on."""
        return [part for part in PARTS if part not in self.without]

    def fit(self, train: Telemetry) -> None:
        commands = command_columns(train) if "commands" in self.parts else []

        def learn(name: str) -> tuple[int, Channel]:
            samples = train.raw(name)
            return usual_interval(name, samples, train.grid), Channel.fit(train, samples, commands)

        self._intervals: dict[str, int] = {}
        self._channels: dict[str, Channel] = {}
        with progress("Fitting", len(train.targets)) as task:
            for name, learned in zip(train.targets, thread_map(learn, train.targets, MOST_READERS)):
                self._intervals[name], self._channels[name] = learned
                task.advance()

    def score(self, test: Telemetry) -> np.ndarray:
        scores = np.zeros((len(test), len(test.targets)), np.float32, order="F")

        def fill(position: int) -> None:
            name, column = test.targets[position], scores[:, position]
            samples = test.raw(name)
            if "silence" in self.parts:
                silence_scores(samples.times, test.grid, self._intervals[name], column)
                column **= 2  # So that an ordinary wait, of up to 1/3, does not cover up the small scores of values.
            for chunk, own in self._channels[name].scores(test, samples, self.parts):
                _raise_rows(column, test, samples.times, chunk, own)

        with progress("Scoring", len(test.targets)) as task:
            for _ in thread_map(fill, range(len(test.targets)), MOST_READERS):
                task.advance()
        return scores

    def sample_scores(self, test: Telemetry, channel: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the times and scores of those of a channel's samples at which its score rises above 1."""
        samples = test.raw(channel)
        times, scores = [np.empty(0, np.int64)], [np.empty(0, np.float32)]
        was_alarmed = False
        for chunk, own in self._channels[channel].scores(test, samples, self.parts):
            is_alarmed = own > 1
            rises = is_alarmed & ~np.append(was_alarmed, is_alarmed[:-1])
            times.append(samples.times[chunk][rises])
            scores.append(own[rises])
            was_alarmed = is_alarmed[-1]
        return np.concatenate(times), np.concatenate(scores)


def _raise_rows(column: np.ndarray, test: Telemetry, times: np.ndarray, chunk: slice, scores: np.ndarray) -> None:
    """Raise the rows from a chunk's first sample until the next chunk's to the chunk's scores, as `to_grid` would."""
    first, last = np.maximum(test.grid.row_from(times[[chunk.start, chunk.stop - 1]]), 0)
    stop = len(test)
    if chunk.stop < len(times):
        stop = min(stop, max(last + 1, test.grid.row_from(times[chunk.stop])))
    if first < stop:
        rows = slice(first, stop)
        own = Telemetry(test.grid.part(rows), {}, []).to_grid(times[chunk], scores)
        np.fmax(column[rows], own, out=column[rows])
