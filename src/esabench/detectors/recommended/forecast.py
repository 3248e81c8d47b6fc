"""A linear forecast of a channel's next sample, from the samples before it and the commands just sent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from esabench.data.telemetry import Telemetry

_MOST_LAGS = 32
_SAMPLES_PER_LAG = 10  # A short training part gets fewer lags.
MOST_COMMANDS = 64
"""A forecast chooses among this many of the most frequent commands."""
_RIDGE = 1e-3
_FEWEST_EXECUTIONS = 8  # A command that was sent less often has shown no reliable effect.


def command_columns(train: Telemetry) -> list[str]:
    """Return the commands that are sent in training, the most frequent first.

    A command is a telecommand, or any other input that is not a target and holds only 0 and 1.
    """
    counts = {}
    for name in train.columns:
        if name in train.targets:
            continue
        column = train.column(name)
        count = np.count_nonzero(column)
        if count and count == np.count_nonzero(column == 1):
            counts[name] = count
    return sorted(counts, key=lambda name: -counts[name])


def executions_of(data: Telemetry, command: str) -> np.ndarray:
    """Return when a command was sent: a telecommand's true times, or the times of the rows that flag any other."""
    if command in data.telecommands:
        return data.executions(command)
    return data.grid.times(np.flatnonzero(data.column(command)))


def commands_sent(
    executions: Mapping[str, np.ndarray], commands: Sequence[str], times: np.ndarray, after: int
) -> np.ndarray:
    """Return a mask, commands x samples, of the commands sent since the sample before, or since `after`."""
    sent = np.zeros((len(commands), len(times)), bool)
    for own, name in zip(sent, commands):
        first, stop = np.searchsorted(executions[name], [after, times[-1]], "right")
        own[np.searchsorted(times, executions[name][first:stop])] = True
    return sent


@dataclass(frozen=True, eq=False)
class Forecast:
    lag_weights: np.ndarray
    """For the samples before, the oldest first."""
    command_weights: np.ndarray
    """2 x commands: a command's effect on the first sample after it, and on the second."""

    @classmethod
    def fit(cls, values: np.ndarray, sent: np.ndarray, usable: np.ndarray) -> "Forecast":
        """Return the ridge regression that forecasts the `usable` ones of some values, which are centred on 0."""
        lags = min(_MOST_LAGS, len(values) // _SAMPLES_PER_LAG)
        spread = values.std()
        if not lags or not spread:
            return cls(np.zeros(1), np.zeros((2, len(sent))))
        earlier = sliding_window_view(values[:-1], lags) / spread
        inputs = np.hstack([earlier, sent.T[lags:], sent.T[lags - 1 : -1]])[usable[lags:]]
        gram = inputs.T @ inputs + _RIDGE * len(values) * np.eye(inputs.shape[1])
        weights = np.linalg.solve(gram, inputs.T @ values[lags:][usable[lags:]])
        return cls(weights[:lags] / spread, weights[lags:].reshape(2, len(sent)))

    def errors(self, values: np.ndarray, sent: np.ndarray) -> np.ndarray:
        """Return how far the last values lie from their forecasts. `sent` covers those samples and the one before."""
        return _errors(values, sent, self.lag_weights, self.command_weights)


def reliable_commands(values: np.ndarray, sent: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Return a mask of the commands whose effect is larger than the error that the forecast has left after them."""
    forecast = Forecast.fit(values, sent, usable)
    lags = len(forecast.lag_weights)
    squares = forecast.errors(values, np.ascontiguousarray(sent[:, lags - 1 :])) ** 2
    is_reliable = np.zeros(len(sent), bool)
    for effects, follows in zip(forecast.command_weights, (sent[:, lags:], sent[:, lags - 1 : -1])):
        counts = (follows & usable[lags:]).sum(axis=1)
        is_reliable |= (counts >= _FEWEST_EXECUTIONS) & (counts * effects**2 > follows @ (squares * usable[lags:]))
    return is_reliable


@njit(cache=True, nogil=True)
def _errors(values: np.ndarray, sent: np.ndarray, lag_weights: np.ndarray, command_weights: np.ndarray) -> np.ndarray:
    """Sum in a fixed order, so that an error does not depend on where the samples were cut."""
    count = sent.shape[1] - 1
    forecast = np.zeros(count)
    for lag, weight in enumerate(lag_weights):
        earlier = values[len(values) - count - len(lag_weights) + lag :]
        for position in range(count):
            forecast[position] += weight * earlier[position]
    for command in range(len(sent)):
        at_once, later = command_weights[0, command], command_weights[1, command]
        for position in range(count):
            forecast[position] += at_once * sent[command, position + 1] + later * sent[command, position]
    return np.abs(values[len(values) - count :] - forecast)
