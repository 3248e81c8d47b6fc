"""The rare events that training has labelled on a channel, and which samples repeat one of them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numba import njit

from esabench.intervals import Intervals

_LEAD = 32  # A command announces an event if it comes at most this many samples before it.
_OWN_SHARE = 0.5  # At least this share of its executions must announce one.
_LONGER = 1.5  # A repetition may take this many times as long,
_FURTHER = 0.5  # and its values may differ by this share of their distance from the nominal range,
_MARGIN = 0.1  # and by this share of that range.
_NO_COMMAND = -1
_EVENT = np.dtype(
    [("command", "i8"), ("samples", "i8"), ("low", "f8"), ("high", "f8"), ("first_low", "f8"), ("first_high", "f8")]
)
"""What a repetition may be like: its command, its length, its values, and the first of them that is not nominal."""


@dataclass(frozen=True, eq=False)
class RareEvents:
    """A repetition begins with the event's command. If it had none, it begins by leaving the nominal range alike."""

    commands: list[str]
    events: np.ndarray
    low: float
    high: float
    """The nominal range, with its margin."""

    @classmethod
    def fit(
        cls,
        times: np.ndarray,
        values: np.ndarray,
        runs: Intervals,
        nominal: tuple[float, float],
        executions: Mapping[str, np.ndarray],
    ) -> "RareEvents":
        """Return the events at `runs` of some samples. Values are in widths of the `nominal` range."""
        low, high = nominal[0] - _MARGIN, nominal[1] + _MARGIN
        before = np.maximum(runs.starts - _LEAD, 0)
        announcing = Intervals.of(times[before], times[runs.starts] + 1)
        heralds = {
            name: own
            for name, own in executions.items()
            if len(own) and announcing.meets(own, own + 1).mean() >= _OWN_SHARE
        }
        commands, events = list(heralds), []
        for earliest, start, stop in zip(before, runs.starts, runs.ends):
            own = values[start:stop]
            beyond = np.maximum(low - own, own - high).clip(0)
            slack = _MARGIN + _FURTHER * beyond
            least, most = (own - slack).min(), (own + slack).max()
            announced = [
                (position, np.searchsorted(times, sent))
                for position, each in enumerate(heralds.values())
                for sent in each[(each >= times[earliest]) & (each <= times[start])][-1:]
            ]
            for command, first in announced:
                events.append((command, np.ceil(_LONGER * (stop - first)), min(least, low), max(most, high), 0, 0))
            if not announced and beyond.any():
                first = np.flatnonzero(beyond)[0]
                entry = own[first] - slack[first], own[first] + slack[first]
                events.append((_NO_COMMAND, np.ceil(_LONGER * len(own)), least, most, *entry))
        return cls(commands, np.array(events, _EVENT), low, high)

    def repeated(self, values: np.ndarray, sent: np.ndarray, left: np.ndarray, previous: float) -> np.ndarray:
        """Return a mask of the values that repeat an event. `sent` marks the commands before each.

        `left` holds for how many more samples each event may go on, and is updated. `previous` is the value before.
        """
        return _repeated(values, sent, left, previous, self.events, self.low, self.high)


@njit(cache=True, nogil=True)
def _repeated(
    values: np.ndarray, sent: np.ndarray, left: np.ndarray, previous: float, events: np.ndarray, low: float, high: float
) -> np.ndarray:
    is_repeated = np.zeros(len(values), np.bool_)
    for which in range(len(events)):
        event, remaining, before = events[which], left[which], previous
        has_command = event["command"] != _NO_COMMAND
        for position, value in enumerate(values):
            is_outside = value < low or value > high
            if has_command:
                begins = sent[event["command"], position]
            else:
                begins = is_outside and low <= before <= high and event["first_low"] <= value <= event["first_high"]
            if begins:
                remaining = event["samples"]
            if remaining:
                remaining -= 1
                if (has_command or is_outside) and event["low"] <= value <= event["high"]:
                    is_repeated[position] = True
            before = value
        left[which] = remaining
    return is_repeated
