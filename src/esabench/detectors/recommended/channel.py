"""What is learned of one channel, and the pass over its samples in chunks."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from esabench.data.mission.samples import Samples
from esabench.data.telemetry import Telemetry
from esabench.detectors.recommended import statistics
from esabench.detectors.recommended.forecast import Forecast, commands_sent
from esabench.detectors.recommended.novelty import MEMORY, novelty
from esabench.detectors.recommended.watch import BLOCK, Watch

_CHUNK = 512 * BLOCK
_GAP = 128  # A window is not compared with those this close to it, so that a lasting change stays new for a while.
_AFTER_A_LABEL = 256  # For this many samples, windows still reach across the place of a labelled stretch.
_LARGEST = 1e15  # In units of the training range. Its square fits float32.
_CONSTANT_RANGE = 0.2  # A constant has no range. This share of its size stands in, so a move of about 1% is an alarm.
_ZERO_RANGE = 1e-6  # A constant 0 has no size either, so almost any move is an alarm.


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

    @classmethod
    def fit(cls, train: Telemetry, samples: Samples, commands: list[str]) -> "Channel":
        """Return what the unlabelled ones of a channel's training samples show. There must be at least one."""
        nominal, usable = _without_labels(samples)
        centre = float(nominal.values.mean(dtype=np.float64))
        scale = float(nominal.values.max()) - float(nominal.values.min())
        if not scale:
            centre = float(nominal.values[0])
            scale = _CONSTANT_RANGE * abs(centre) or _ZERO_RANGE
        latest = _scaled(nominal.values[-_CHUNK:], centre, scale)
        forecast = Forecast.fit(latest, commands_sent(train, commands, nominal.times[-_CHUNK:]), usable[-_CHUNK:])
        low = np.full(len(statistics.STATISTICS), np.inf, np.float32)
        high = -low
        channel = cls(centre, scale, commands, forecast, latest[-MEMORY:].copy(), low, high, int(usable.sum()))

        # The training part is taken as a ring, so that its first windows have as much to be compared with as its last.
        gap = max(min(_GAP, len(usable) // 4), 1)
        reach = max(min(MEMORY, len(usable) - gap), gap)
        for chunk, found in channel._statistics(train, nominal, gap, reach):
            low = np.fmin(low, np.fmin.reduce(found, axis=1, initial=np.inf, where=usable[chunk]))
            high = np.fmax(high, np.fmax.reduce(found, axis=1, initial=-np.inf, where=usable[chunk]))
        if nominal.values.min() == nominal.values.max():
            high[statistics.UNCHANGED] = 1  # However short the training part, staying constant is no news.
        return replace(channel, low=low, high=high)

    def scores(self, test: Telemetry, samples: Samples, parts: Collection[str]) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield each chunk of the samples, and its scores."""
        watch = Watch(self.low, self.high, self.trained_samples, parts)
        for chunk, found in self._statistics(test, samples, _GAP, MEMORY):
            yield chunk, watch.scores(found)

    def _statistics(
        self, data: Telemetry, samples: Samples, gap: int, reach: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield each chunk of the samples, and its statistics. Novelty looks from `gap` to `reach` samples back."""
        for start in range(0, len(samples.times), _CHUNK):
            stop, first = min(start + _CHUNK, len(samples.times)), max(start - statistics.LEAD_IN, 0)
            values = _scaled(samples.values[first:stop], self.centre, self.scale)
            if first:
                earlier = _scaled(samples.values[first - reach : first], self.centre, self.scale)
            else:
                earlier = self.memory[np.arange(-reach, 0) % len(self.memory)]
            errors = self.forecast.errors(values, commands_sent(data, self.commands, samples.times[first:stop]))
            found = statistics.compute(values, errors, novelty(values, earlier, gap))
            yield slice(start, stop), np.ascontiguousarray(found[:, start - first :])


def _scaled(values: np.ndarray, centre: float, scale: float) -> np.ndarray:
    return np.clip((values.astype(np.float64) - centre) / scale, -_LARGEST, _LARGEST)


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
