"""How a run's telemetry was prepared, so that new telemetry can be prepared alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from esabench.config.settings import Resampling
from esabench.console import warn, warn_again
from esabench.data.counters import Counter
from esabench.data.formats.reading import Reading
from esabench.data.mission.archive import open_source
from esabench.data.mission.samples import SampleReader, Samples
from esabench.data.resample import Grid, impulses, resample, samples_over
from esabench.data.telemetry import Telemetry
from esabench.dataset.corrections import Corrections, corrections_for
from esabench.dataset.dataset import Dataset
from esabench.dataset.survey import Survey, causal_survey_of
from esabench.errors import listing, require

_ROWS_CHECKED_FOR_STATES = 1000


@dataclass(frozen=True)
class Preparation:
    channels: list[str]
    targets: list[str]
    telecommands: list[str]
    period: int
    monotonic: list[str]
    causal: bool
    offsets: dict[str, float]
    states: dict[str, list[str]]
    """For each channel of text, its states in the order of their numbers."""
    counters: dict[str, Counter]

    @classmethod
    def of(cls, dataset: Dataset) -> "Preparation":
        states = {}
        for name in dataset.channels:
            first_rows = dataset.train.column(name)[:_ROWS_CHECKED_FOR_STATES]
            if (first_rows == np.rint(first_rows)).all():  # This spares reading most channels again.
                states[name] = list(dataset.mission.reader.channel(name).states)
        settings = dataset.resampling
        return cls(
            dataset.channels,
            dataset.targets,
            dataset.telecommands,
            settings.period,
            list(settings.monotonic),
            settings.causal,
            dataset.corrections.offsets,
            {name: own for name, own in states.items() if own},
            dataset.corrections.counters,
        )

    def read(self, path: Path, reading: Reading, trust_pickles: bool = False) -> Telemetry:
        """Return the telemetry in a file or a mission's folder, on a grid that covers it. Labels are not read."""
        names = frozenset([*self.channels, *self.telecommands])
        reader = SampleReader(open_source(path, reading), frozenset(self.states), trust_pickles, reading, names)
        samples = {name: reader.channel(name) for name in self.channels if reader.has("channels", name)}
        missing = [name for name in self.channels if name not in samples or not len(samples[name].times)]
        missing += [name for name in self.telecommands if not reader.has("telecommands", name)]
        require(
            not missing,
            f"{path} has no samples of {listing(missing, len(missing))}, which the detector was fitted on; add them.",
        )
        grid = self._grid_for(samples, path)
        samples = {name: self._prepare_channel(name, own, grid, path) for name, own in samples.items()}
        columns = {
            name: resample(own, np.zeros(len(own.times), np.uint8), grid, causal=True)[0]
            for name, own in samples.items()
        }
        columns |= {name: impulses(reader.executions(name), grid) for name in self.telecommands}
        return Telemetry(
            grid, columns, self.targets, self.telecommands, raw=samples.__getitem__, executions=reader.executions
        )

    @property
    def _settings(self) -> Resampling:
        return Resampling(self.period, None, None, tuple(self.monotonic), self.causal)

    def _grid_for(self, samples: dict[str, Samples], path: Path) -> Grid:
        """Return the grid that covers the samples, corrected as a run's is. The offsets stay those of the run."""
        counters = {name: self.counters.get(name, Counter()) for name in self.monotonic}
        survey = Survey({name: causal_survey_of(own, counters.get(name)) for name, own in samples.items()})
        corrections = corrections_for(survey, self._settings, self.channels, training_end=survey.last)
        for warning in corrections.warnings:
            warn(f"{path.name}: {warning}")
        return Grid.covering(survey.first if corrections.start is None else corrections.start, survey.last, self.period)

    def _prepare_channel(self, name: str, samples: Samples, grid: Grid, path: Path) -> Samples:
        warn_again(samples.notes)
        if name in self.states:
            samples = _renumbered(name, samples, self.states[name])
        else:
            require(not samples.states, f"{path}: '{name}' holds text, and the detector was fitted on numbers there.")
        corrections = Corrections(offsets=self.offsets, counters=self.counters)
        return samples_over(corrections.apply(name, samples, self._settings), grid)


def _renumbered(name: str, samples: Samples, known: Sequence[str]) -> Samples:
    """Return a text channel with each state numbered as in the run. A new state gets the next free number."""
    if samples.states:
        seen, positions = list(samples.states), samples.values.astype(np.int64)
    else:  # Only states that look like numbers occur in this file.
        values, positions = np.unique(samples.values, return_inverse=True)
        seen = [_spelled_as_in(known, value) for value in values]
    new = [state for state in seen if state not in known]
    if new:
        warn(f"{name} has states that the run never met: {listing(new)}.")
    numbers = np.array([[*known, *new].index(state) for state in seen], np.float32)
    return replace(samples, values=numbers[positions])


def _spelled_as_in(known: Sequence[str], value: float) -> str:
    return next((text for text in (f"{value:g}", str(float(value))) if text in known), f"{value:g}")
