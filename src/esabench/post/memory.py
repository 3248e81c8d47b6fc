"""A memory of the training rows' rare events, which withholds alarms that look like one of them."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from esabench.data.alarms import Alarms
from esabench.data.mission.catalog import CODES, RARE_EVENT
from esabench.data.telemetry import Telemetry
from esabench.intervals import Intervals

_RATIO, _MARGIN = 2.0, 0.15  # Two excursions are alike if neither is above _RATIO x the other + _MARGIN.
_MOMENTS = 16
_OWN_SHARE = 0.5
_ALARMS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class _Event:
    length: int
    channels: list[str]
    telecommands: list[str]
    moments: np.ndarray
    """Rows counted from its start. An alarm may begin at any point of an event, so it is seen from several."""
    signatures: np.ndarray


class RareEventMemory:
    """A signature is how far each target goes above and below its nominal range within `delay` of a row.

    An alarm matches if the signature at its start is like one from a rare event, and that event's telecommands
    came before it. Alarms on the event's channels are then withheld for as long as the event went on, and `delay`.
    """

    def __init__(self, train: Telemetry, delay: int) -> None:
        self._reach = delay // train.grid.period
        self._ranges = {}
        rare = {name: Intervals.from_flags(train.codes(name) == CODES[RARE_EVENT]) for name in train.targets}
        for name in train.targets:
            nominal = train.column(name)[train.codes(name) == 0]
            if len(nominal):
                self._ranges[name] = np.quantile(nominal, [0.001, 0.999]).astype(np.float64)
        runs = Intervals.union(rare.values())
        heralds = self._heralds(train, runs)
        self._events = []
        for position, (start, end) in enumerate(zip(runs.starts, runs.ends)):
            commands = [name for name, came_before in heralds.items() if came_before[position]]
            moments = np.unique(np.arange(_MOMENTS) * (end - start) // _MOMENTS)
            signatures = self._signatures(train, start + moments)
            # With no movement and no telecommand, a signature would match any alarm on quiet channels.
            telling = (signatures.max(1, initial=0) > 2 * _MARGIN) | bool(commands)
            channels = [name for name, own in rare.items() if own.meets(start, end)]
            self._events.append(_Event(end - start, channels, commands, moments[telling], signatures[telling]))

    @property
    def rows_read_ahead(self) -> int:
        return self._reach

    @property
    def rows_of_history(self) -> int:
        """An alarm is withheld for up to an event's length, by a telecommand that came up to as long before it."""
        return 2 * max((int(event.length) for event in self._events), default=0) + 3 * self._reach + 2

    def _heralds(self, train: Telemetry, runs: Intervals) -> dict[str, np.ndarray]:
        """Return the telecommands that mostly come just before a rare event, each with a mask of those events."""
        starts, ends = runs.starts - self._reach, runs.starts + 1
        just_before = Intervals.of(starts, ends)
        heralds = {}
        for name in train.telecommands:
            executions = Intervals.from_flags(train.column(name))
            if len(executions) and just_before.meets(executions.starts, executions.ends).mean() >= _OWN_SHARE:
                heralds[name] = executions.meets(starts, ends)
        return heralds

    def _signatures(self, data: Telemetry, rows: np.ndarray) -> np.ndarray:
        """Return the signatures at these rows, as rows x (2 x targets), in widths of the nominal range."""
        signatures = np.empty((len(rows), 2 * len(self._ranges)))
        for position, (name, (low, high)) in enumerate(self._ranges.items()):
            lowest, highest = _extremes(data.column(name), rows, self._reach)
            excursions = np.stack([low - lowest, highest - high], 1).clip(0)
            signatures[:, 2 * position : 2 * position + 2] = excursions / (high - low or 1e-12)
        return signatures

    def withhold(self, alarms: Alarms, test: Telemetry) -> Alarms:
        """Return the alarms without the spans that match a remembered event."""
        starts = alarms.rows(test.grid).starts
        executions = {name: Intervals.from_flags(test.column(name)) for name in test.telecommands}
        quiet: list[tuple[_Event, Intervals]] = []
        for first in range(0, len(starts), _ALARMS_AT_ONCE):
            rows = starts[first : first + _ALARMS_AT_ONCE]
            signatures = self._signatures(test, rows)
            for event in self._events:
                for moment, remembered in zip(event.moments, event.signatures):
                    found = rows[_alike(signatures, remembered)]
                    for name in event.telecommands:
                        found = found[executions[name].meets(found - moment - 2 * self._reach, found + self._reach + 1)]
                    ends = found + event.length - moment + self._reach
                    quiet.append((event, Intervals.of(test.grid.times(found), test.grid.times(ends))))
        remaining = {}
        for channel, own in alarms.by_channel.items():
            withheld = [spans for event, spans in quiet if channel is None or channel in event.channels]
            remaining[channel] = own.without(Intervals.union(withheld))
        return Alarms(remaining)


@njit(cache=True, nogil=True)
def _extremes(values: np.ndarray, rows: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the least and the largest value within `reach` of each row."""
    lowest, highest = np.empty(len(rows)), np.empty(len(rows))
    for i, row in enumerate(rows):
        near = values[max(row - reach, 0) : row + reach + 1]
        lowest[i], highest[i] = near.min(), near.max()
    return lowest, highest


@njit(cache=True, nogil=True)
def _alike(signatures: np.ndarray, remembered: np.ndarray) -> np.ndarray:
    """Return which signatures are like the remembered one in every excursion."""
    alike = np.ones(len(signatures), np.bool_)
    largest_first = np.argsort(-remembered)  # Most alarms then fail at the first comparison.
    for i in range(len(signatures)):
        for j in largest_first:
            if max(signatures[i, j], remembered[j]) > _RATIO * min(signatures[i, j], remembered[j]) + _MARGIN:
                alike[i] = False
                break
    return alike
