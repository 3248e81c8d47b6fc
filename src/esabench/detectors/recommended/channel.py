"""What is learned of one channel, and the pass over its samples."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from esabench.data.mission.catalog import CODES, RARE_EVENT
from esabench.data.mission.samples import Samples
from esabench.detectors.recommended.design import Design
from esabench.detectors.recommended.forecast import Forecast, commands_sent, reliable_commands
from esabench.detectors.recommended.novelty import MEMORY, Novelty
from esabench.detectors.recommended.rare_events import RareEvents
from esabench.detectors.recommended.statistics import Statistics
from esabench.detectors.recommended.watch import Watch
from esabench.intervals import Intervals

CHUNK = 32_768
"""How many samples or rows are worked on at once, and how many of the latest a forecast is fitted on."""
_GAP = 128  # A window is not compared with those this close to it, so that a lasting change stays new for a while.
_AFTER_A_LABEL = 256  # For this many samples, windows still reach across the place of a labelled stretch.
_LARGEST = 1e15  # In units of the training range. Its square fits float32.
_CONSTANT_RANGE = 0.2  # A constant has no range. This share of its size stands in, so a move of about 1% is an alarm.
_ZERO_RANGE = 1e-6  # A constant 0 has no size either, so almost any move is an alarm.
_QUIET = 0.1  # The highest score of a sample without evidence.
_NEVER = np.iinfo(np.int64).min

Executions = Mapping[str, np.ndarray]
"""When each command was sent, in nanoseconds."""


@dataclass(frozen=True, eq=False)
class Channel:
    centre: float
    scale: float
    """The width of the training range. Everything below is in this unit."""
    commands: list[str]
    forecast: Forecast
    memory: np.ndarray
    """The last training values."""
    low: np.ndarray
    high: np.ndarray
    """Each statistic's range in training. It is empty, with low above high, if the window never filled."""
    trained_samples: int
    """How many samples those ranges rest on."""
    rare_events: RareEvents | None = None

    @classmethod
    def fit(cls, samples: Samples, design: Design, commands: list[str], executions: Executions) -> "Channel":
        """Return what the unlabelled ones of a channel's training samples show. There must be at least one."""
        nominal, usable = _without_labels(samples)
        centre = float(nominal.values.mean(dtype=np.float64))
        scale = float(nominal.values.max()) - float(nominal.values.min())
        if not scale:
            centre = float(nominal.values[0])
            scale = _CONSTANT_RANGE * abs(centre) or _ZERO_RANGE
        latest, times = _scaled(nominal.values[-CHUNK:], centre, scale), nominal.times[-CHUNK:]
        sent = commands_sent(executions, commands, times, times[0])
        if commands:
            is_reliable = reliable_commands(latest, sent, usable[-CHUNK:])
            commands, sent = [name for name, kept in zip(commands, is_reliable) if kept], sent[is_reliable]
        forecast, memory = Forecast.fit(latest, sent, usable[-CHUNK:]), latest[-MEMORY:].copy()

        # The training part is taken as a ring, so that its first windows have as much to be compared with as its last.
        gap = max(min(_GAP, len(usable) // 4), 1)
        statistics = Statistics(_novelty(memory, gap, max(min(MEMORY, len(usable) - gap), gap)), len(commands))
        low = np.full(len(design.statistics), np.inf, np.float32)
        high = -low
        for chunk, after in _chunks(nominal.times):
            sent = commands_sent(executions, commands, nominal.times[chunk], after)
            found = statistics.advance(_scaled(nominal.values[chunk], centre, scale), sent, forecast, design.statistics)
            low = np.fmin(low, np.fmin.reduce(found, axis=1, initial=np.inf, where=usable[chunk]))
            high = np.fmax(high, np.fmax.reduce(found, axis=1, initial=-np.inf, where=usable[chunk]))
        if nominal.values.min() == nominal.values.max():
            high[design.position("unchanged", 1)] = 1  # However short the training part, staying constant is no news.
        return cls(centre, scale, commands, forecast, memory, low, high, int(usable.sum()))

    def with_rare_events(self, samples: Samples, executions: Executions) -> "Channel":
        """Return the channel with the rare events that are labelled on its training samples."""
        runs = Intervals.from_flags(np.asarray(samples.codes == CODES[RARE_EVENT]))
        if not len(runs):
            return self
        nominal = samples.values[samples.codes == 0]
        low, high = _scaled(np.array([nominal.min(), nominal.max()]), self.centre, self.scale).tolist()
        values = _scaled(samples.values, self.centre, self.scale)
        return replace(self, rare_events=RareEvents.fit(samples.times, values, runs, (low, high), executions))

    @property
    def all_commands(self) -> list[str]:
        """The forecast's commands, and then those that announce a rare event."""
        return self.commands + (self.rare_events.commands if self.rare_events else [])


class ChannelPass:
    """One pass over a channel's test samples, which may come in any number of batches."""

    def __init__(self, channel: Channel, design: Design, parts: Collection[str]) -> None:
        self._statistics = Statistics(_novelty(channel.memory, _GAP, MEMORY), len(channel.commands))
        self._watch = Watch(design, channel.low, channel.high, channel.trained_samples, parts)
        self._design, self._ranking = design, design.position("error", 64)
        self._pending = np.zeros(len(channel.all_commands), bool)  # The commands sent since the latest sample.
        self._rare_left = np.zeros(len(channel.rare_events.events) if channel.rare_events else 0, np.int64)
        self._previous = 0.0

    def advance(
        self, channel: Channel, samples: Samples, executions: Executions
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield a batch in chunks: the samples' times, their scores, and a mask of those that repeat a rare event."""
        commands, forecast_commands = channel.all_commands, len(channel.commands)
        largest = max(channel.high[self._ranking], self._design.statistics[self._ranking].least_width)
        for chunk, after in _chunks(samples.times):
            times, values = samples.times[chunk], _scaled(samples.values[chunk], channel.centre, channel.scale)
            sent = commands_sent(executions, commands, times, after)
            sent[:, 0] |= self._pending
            self._pending[:] = False
            is_rare = np.zeros(len(values), bool)
            if channel.rare_events:
                is_rare = channel.rare_events.repeated(
                    values, sent[forecast_commands:], self._rare_left, self._previous
                )
                self._previous = float(values[-1])
                values[is_rare] = np.nan
            found = self._statistics.advance(
                values, sent[:forecast_commands], channel.forecast, self._design.statistics
            )
            # Most samples have no evidence. Their forecast error ranks them, for curves and for other thresholds.
            ranks = _QUIET * np.minimum(found[self._ranking] / largest, 1)
            yield times, np.fmax(self._watch.advance(found), ranks), is_rare
        latest = samples.times[-1] if len(samples.times) else _NEVER
        for position, name in enumerate(commands):
            self._pending[position] |= len(executions[name]) > 0 and executions[name][-1] > latest


def _chunks(times: np.ndarray) -> Iterator[tuple[slice, int]]:
    """Yield each chunk of some samples, and the time of the sample before it."""
    for start in range(0, len(times), CHUNK):
        yield slice(start, start + CHUNK), times[start - 1] if start else _NEVER


def _novelty(memory: np.ndarray, gap: int, reach: int) -> Novelty:
    return Novelty(memory[np.arange(-reach, 0) % len(memory)], gap)


def _scaled(values: np.ndarray, centre: float, scale: float) -> np.ndarray:
    return np.minimum(np.maximum((values.astype(np.float64) - centre) / scale, -_LARGEST), _LARGEST)  # clip is slower.


def _without_labels(samples: Samples) -> tuple[Samples, np.ndarray]:
    """Return the unlabelled samples, and a mask of those whose windows do not reach across a labelled stretch.

    If labels are so dense that this would leave under a tenth, the mask holds them all.
    """
    is_nominal = np.asarray(samples.codes == 0)
    follows_label = np.append(False, ~is_nominal[:-1])[is_nominal]
    usable = np.ones(len(follows_label), bool)
    for position in np.flatnonzero(follows_label):
        usable[position : position + _AFTER_A_LABEL] = False
    if usable.mean() < 0.1:
        usable[:] = True
    return Samples(samples.times[is_nominal], samples.values[is_nominal]), usable
