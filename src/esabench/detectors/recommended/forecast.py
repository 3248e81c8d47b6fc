"""A linear forecast of a channel's next sample, from the samples before it and the commands just sent."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from esabench.data.telemetry import Telemetry

_MOST_LAGS = 32
_SAMPLES_PER_LAG = 10  # A short training part gets fewer lags.
_MOST_COMMANDS = 64
_RIDGE = 1e-3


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
    return sorted(counts, key=lambda name: -counts[name])[:_MOST_COMMANDS]


def commands_sent(data: Telemetry, commands: list[str], times: np.ndarray) -> np.ndarray:
    """Return a mask, commands x samples, of the commands that were sent since the sample before.

    A telecommand counts at its true time. Of any other command, a sample knows the rows at or before its own time.
    """
    sent = np.zeros((len(commands), len(times)), bool)
    if not commands:
        return sent
    rows = np.minimum(data.grid.row_until(times), len(data) - 1)
    first = max(rows[0], 0)
    for own, name in zip(sent, commands):
        if name in data.telecommands:
            executed = data.executions(name)
            own[np.searchsorted(times, executed[(executed >= times[0]) & (executed <= times[-1])])] = True
            continue
        executions = first + np.flatnonzero(data.column(name)[first : max(rows[-1] + 1, 0)])
        own[np.searchsorted(rows, executions)] = True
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
        """Return each value's distance from its forecast; NaN for the first few, which have too little before them."""
        lags = len(self.lag_weights)
        forecast = np.full(len(values), np.nan)
        if len(values) > lags:
            forecast[lags:] = np.correlate(values[:-1], self.lag_weights)
        for own, (at_once, later) in zip(sent, self.command_weights.T):
            forecast[own] += at_once
            forecast[1:][own[:-1]] += later
        return np.abs(values - forecast)
