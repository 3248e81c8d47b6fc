"""The detector that we advise: causal statistics of each channel and of all together, held against their past."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numba import njit

from esabench.console import progress
from esabench.data.telemetry import Telemetry
from esabench.detectors.missing_samples import MARGIN, silence_scores, usual_interval
from esabench.detectors.recommended.channel import CHUNK, Channel, ChannelPass, Executions
from esabench.detectors.recommended.design import CHANNEL_DESIGN
from esabench.detectors.recommended.forecast import MOST_COMMANDS, command_columns, executions_of
from esabench.detectors.recommended.relations import RelationsPass, fit_relations
from esabench.errors import require_known
from esabench.threads import MOST_READERS, thread_map

PARTS = (
    *("limits", "variation", "flat", "forecast", "commands", "novelty"),
    *("relations", "rare_events", "silence", "adaptation", "episodes"),
)
_FEW_ROWS = 2048  # For fewer rows, threads and a progress bar cost more than they give.
_SHORTEST_OUTAGE = 100  # In median intervals. A value that is stuck for fewer samples seldom raises an alarm either.
_SILENCE_READS = 101  # How many of a channel's latest samples `silence_scores` looks back on.

Rises = tuple[np.ndarray, np.ndarray]
"""The times and the scores of the samples at which a channel's score rises above 1."""
Result = TypeVar("Result")
_NO_RISES: Rises = np.empty(0, np.int64), np.empty(0, np.float32)
_last_rises: WeakKeyDictionary[Telemetry, tuple[dict[str, Channel], dict[str, Rises]]] = WeakKeyDictionary()
"""For telemetry that was scored, the fit that did so and its rises. It spares `sample_scores` a second pass."""


@dataclass(eq=False)
class _Carried:
    """What one batch leaves for the next, on one channel."""

    samples: ChannelPass
    times: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """Those of the latest samples."""
    score: float = 0.0
    is_rare: bool = False
    """The latest sample's score, and whether it repeats a rare event. A row without a new sample holds both."""


class Recommended:
    """A score above 1 is an alarm.

    Parameters
    ----------
    without
        The PARTS to switch off.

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
        executions = {name: executions_of(train, name) for name in commands}

        def learn(name: str) -> tuple[int, Channel]:
            samples = train.raw(name)
            interval = max(usual_interval(name, samples, train.grid), _shortest_outage(samples.times) // MARGIN)
            channel = Channel.fit(samples, CHANNEL_DESIGN, commands[:MOST_COMMANDS], executions)
            return interval, channel.with_rare_events(samples, executions) if "rare_events" in self.parts else channel

        learned = dict(zip(train.targets, _for_each_target("Fitting", train, learn)))
        self._design = CHANNEL_DESIGN
        self._intervals = {name: interval for name, (interval, _) in learned.items()}
        self._channels = {name: channel for name, (_, channel) in learned.items()}
        self._relations = fit_relations(train) if "relations" in self.parts else []

    def score(self, test: Telemetry) -> np.ndarray:
        scores, rises = self.score_next(test, {})
        _last_rises[test] = self._channels, rises
        return scores

    def score_next(self, rows: Telemetry, state: dict[str, Any]) -> tuple[np.ndarray, dict[str, Rises]]:
        """Return the scores of the next rows, and each target's `sample_scores`. `state` is updated in place."""
        targets, parts = rows.targets, self.parts
        if not state:
            state["channels"] = {name: self._begin(name) for name in targets}
            state["relations"] = [RelationsPass(each, parts) for each in self._relations]
        scores = np.zeros((len(rows), len(targets)), np.float32, order="F")
        columns, is_rare = dict(zip(targets, scores.T)), np.zeros(len(rows), bool)
        executions = self._executions(rows, targets)

        def fill(name: str) -> Rises:
            return self._score_channel(name, rows, executions, state["channels"][name], columns[name], is_rare)

        rises = dict(zip(targets, _for_each_target("Scoring", rows, fill)))
        for relations, own in zip(self._relations, state["relations"]):
            own.advance(relations, rows, is_rare, columns)
        return scores, {name: own for name, own in rises.items() if len(own[0])}

    def sample_scores(self, test: Telemetry, channel: str) -> Rises:
        """Return the times and scores of those of a channel's samples at which its score rises above 1."""
        channels, rises = _last_rises.get(test, (None, {}))
        if channels is self._channels:
            return rises.get(channel, _NO_RISES)
        column, is_rare = np.zeros(len(test), np.float32), np.zeros(len(test), bool)
        executions = self._executions(test, [channel])
        return self._score_channel(channel, test, executions, self._begin(channel), column, is_rare)

    def _begin(self, name: str) -> _Carried:
        return _Carried(ChannelPass(self._channels[name], self._design, self.parts))

    def _executions(self, rows: Telemetry, targets: Iterable[str]) -> Executions:
        commands = {command for name in targets for command in self._channels[name].all_commands}
        return {command: executions_of(rows, command) for command in commands}

    def _score_channel(
        self,
        name: str,
        rows: Telemetry,
        executions: Executions,
        carried: _Carried,
        column: np.ndarray,
        is_rare: np.ndarray,
    ) -> Rises:
        """Write a channel's own scores into `column`, and mark in `is_rare` the rows on which it repeats an event."""
        samples, grid = rows.raw(name), rows.grid
        if "silence" not in self.without:
            times = np.concatenate([carried.times, samples.times]) if len(carried.times) else samples.times
            silence_scores(times, grid, self._intervals[name], column)
            column *= column  # So that an ordinary wait, of up to 1/3, does not cover up the small scores of values.
            carried.times = times[-_SILENCE_READS:].copy()
        rise_times, rise_scores, row = [_NO_RISES[0]], [_NO_RISES[1]], 0
        for times, scores, repeats in carried.samples.advance(self._channels[name], samples, executions):
            if scores.max() > 1:
                rises = (scores > 1) & ~np.append(carried.score > 1, scores[:-1] > 1)
                rise_times.append(times[rises])
                rise_scores.append(scores[rises])
            own_rows = grid.row_from(times)
            if carried.is_rare or repeats.any():
                _raise_rows(is_rare, row, carried.is_rare, own_rows, repeats)
            row = _raise_rows(column, row, np.float32(carried.score), own_rows, scores)
            carried.score, carried.is_rare = float(scores[-1]), bool(repeats[-1])
        np.maximum(column[row:], carried.score, out=column[row:])
        if carried.is_rare:
            is_rare[row:] = True
        return np.concatenate(rise_times), np.concatenate(rise_scores)


def _shortest_outage(times: np.ndarray) -> int:
    """Return for how many nanoseconds a channel with these training samples may be silent without an alarm."""
    return _SHORTEST_OUTAGE * int(np.median(np.diff(times[-CHUNK:]))) if len(times) > 1 else 0


def _for_each_target(title: str, data: Telemetry, work: Callable[[str], Result]) -> list[Result]:
    if len(data) < _FEW_ROWS:
        return [work(name) for name in data.targets]
    results = []
    with progress(title, len(data.targets)) as task:
        for result in thread_map(work, data.targets, MOST_READERS):
            results.append(result)
            task.advance()
    return results


@njit(cache=True, nogil=True)
def _raise_rows(column: np.ndarray, row: int, latest: Any, rows: np.ndarray, values: np.ndarray) -> int:
    """Raise a column to the values of the samples on `rows`, as `to_grid` would, and return the row after the last.

    From `row` until the first sample, the column holds `latest`. No entry is written unless it rises, so several
    threads may mark one mask.
    """
    for position in range(len(rows)):
        own = max(rows[position], 0)
        for held in range(row, min(own, len(column))):
            if latest > column[held]:
                column[held] = latest
        row, latest = own + 1, values[position]
        if own < len(column) and latest > column[own]:
            column[own] = latest
    return row
