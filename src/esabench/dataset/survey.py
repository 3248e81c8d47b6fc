"""One cached pass over a mission's samples, which finds each channel's span, step and faults before resampling."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median_low
from typing import TypeVar

import numpy as np

from esabench.config.settings import USUAL_STEP, Location, Resampling
from esabench.console import progress
from esabench.data.counters import Counter
from esabench.data.mission import findings
from esabench.data.mission.findings import Jump
from esabench.data.mission.mission import Mission
from esabench.data.mission.samples import Samples
from esabench.dataset.official_rules import is_papers_data
from esabench.errors import EsabenchError, require
from esabench.files import read_json, write_json_in_place
from esabench.identity.keys import survey_key
from esabench.store.cache import Store
from esabench.threads import MOST_READERS, thread_map

Result = TypeVar("Result")

_MOST_SAMPLES_KEPT = 64_000_000
_BYTES_WORTH_THREADS = 5_000_000


@dataclass(frozen=True)
class ChannelSurvey:
    first: int
    last: int
    step: int | None
    """The usual time between its samples."""
    jump: Jump | None = None
    offset: float = 0.0
    """What must be subtracted for float32 to keep its signal."""
    steps_back: int = 0
    """How often its values go against their usual direction, and when they first do."""
    first_step_back: int | None = None
    bulk: list[int] | None = None
    """The span of all but its first and last few samples. Only a causal survey has `bulk` and `counter`."""
    counter: Counter | None = None


@dataclass(frozen=True)
class Survey:
    channels: dict[str, ChannelSurvey] = field(default_factory=dict)
    """Only the channels that have samples."""
    unreadable: list[str] = field(default_factory=list)
    """The channels and telecommands that the reader refuses."""

    @property
    def first(self) -> int:
        return min(channel.first for channel in self.channels.values())

    @property
    def last(self) -> int:
        return max(channel.last for channel in self.channels.values())

    @property
    def first_after_resets(self) -> int:
        """The earliest time of any channel, ignoring the samples that a reset clock has dated too early."""
        return min(own.jump.after if own.jump and own.jump.is_reset else own.first for own in self.channels.values())

    def usual_step(self, targets: Sequence[str]) -> int:
        """Return the median of the targets' usual steps, without its jitter."""
        steps = [own.step for name, own in self.channels.items() if own.step and name in targets]
        require(steps, "No target has two samples, so there is no usual step; add mission.period=...")
        return findings.round_step(median_low(steps))


class Surveyor:
    """Surveys every channel, since the grid must not depend on which ones a run selects.

    It keeps the `wanted` channels' samples for the resampling that follows.
    """

    def __init__(
        self,
        mission: Mission,
        location: Location,
        requested: Resampling,
        training_end: int,
        store: Store,
        wanted: Sequence[str],
    ) -> None:
        self.mission, self.store, self.wanted = mission, store, wanted
        self._trusts_pickles = location.trust_pickles
        self._needs_every_channel = requested.start is None or requested.end is None or requested.period == USUAL_STEP
        self._kept: dict[str, Samples] = {}
        self._requested, self._training_end = requested, training_end
        self.looks_for_faults = requested.causal or not is_papers_data(mission, location)
        """False for the paper's data under the official rules, which correct nothing."""

    @cached_property
    def survey(self) -> Survey:
        key_parts: list[object] = [self.looks_for_faults, self._needs_every_channel, self._trusts_pickles]
        if self._requested.causal:
            key_parts += [self._training_end, self._requested.monotonic]
        survey = self.store.get("extents", survey_key(self.mission.fingerprint, key_parts), self._build, _read_survey)
        for name in self.wanted:
            if name in survey.unreadable:
                self._read(name)  # This raises its error, even if its column is cached.
        return survey

    def samples(self, name: str) -> Samples:
        """Return a channel's samples, without reading them again if the survey has just done so."""
        return self._kept.pop(name, None) or self.mission.reader.channel(name)

    def forget_samples(self) -> None:
        self._kept.clear()

    def map_channels(self, title: str, function: Callable[[str], Result], names: Sequence[str]) -> dict[str, Result]:
        """Return a function's result by name, from several threads if the mission is large enough to gain by it."""
        is_small = 0 < self.mission.size < _BYTES_WORTH_THREADS
        computed = map(function, names) if is_small else thread_map(function, names, MOST_READERS)
        results = {}
        with progress(title, len(names)) as task:
            for name, result in zip(names, computed):
                results[name] = result
                task.advance()
        return results

    def _read(self, name: str) -> Samples | None:
        """Return a channel's samples. A telecommand is read only to raise its error, and gives None."""
        if name in self.mission.catalog.telecommands:
            self.mission.reader.executions(name)
            return None
        return self.mission.reader.channel(name)

    def _build(self, folder: Path) -> None:
        names = list(self.mission.catalog.channels.index)
        if self.looks_for_faults:
            names += list(self.mission.catalog.telecommands)
        found = self.map_channels("Finding the mission's span", self._survey_channel, names)
        survey = Survey(
            {name: own for name, own in found.items() if isinstance(own, ChannelSurvey)},
            [name for name, own in found.items() if isinstance(own, EsabenchError)],
        )
        if self._needs_every_channel:
            path = self.mission.source.path
            require(survey.channels, f"No channel of {path} has a sample; check its telemetry files.")
        write_json_in_place(folder / "extent.json", asdict(survey))

    def _survey_channel(self, name: str) -> ChannelSurvey | EsabenchError | None:
        """Return a channel's survey, None if it has no sample, or its error if the run can go on without it."""
        try:
            samples = self._read(name)
        except EsabenchError as error:
            if self._needs_every_channel and name not in self.mission.catalog.telecommands:
                raise
            return error
        if samples is None:
            return None
        kept = sum(len(kept.times) for kept in list(self._kept.values()))
        # A shared table stays in memory, so keeping its channels would hold them twice.
        if name in self.wanted and kept < _MOST_SAMPLES_KEPT and self.mission.reader.has_own_file(name):
            self._kept[name] = samples
        if not len(samples.times):
            return None
        if not self._requested.causal:
            return survey_of(samples, self.looks_for_faults)
        training_samples = int(np.searchsorted(samples.times, self._training_end, "right"))
        counter = Counter.learn(samples.values[:training_samples]) if name in self._requested.monotonic else None
        return causal_survey_of(samples, counter, findings.causal_offset(samples.values, training_samples))


def survey_of(samples: Samples, looks_for_faults: bool) -> ChannelSurvey:
    times = samples.times
    first, last, step = int(times[0]), int(times[-1]), findings.usual_step(times)
    if not looks_for_faults:
        return ChannelSurvey(first, last, step)
    resets = _steps_back(times[1:], np.diff(samples.values))
    return ChannelSurvey(first, last, step, findings.find_jump(times), findings.offset_of(samples.values), *resets)


def causal_survey_of(samples: Samples, counter: Counter | None, offset: float = 0.0) -> ChannelSurvey:
    """Return a channel's survey under the causal rules. A wrap that `counter` undoes does not count as a step back."""
    times = samples.times
    resets = _steps_back(times, counter.steps(samples).values) if counter else (0, None)
    span = int(times[0]), int(times[-1]), findings.usual_step(times)
    return ChannelSurvey(*span, findings.find_jump(times), offset, *resets, findings.bulk_of(times), counter)


def _steps_back(times: np.ndarray, steps: np.ndarray) -> tuple[int, int | None]:
    back = findings.steps_back(steps)
    return len(back), int(times[back[0]]) if len(back) else None


def _read_survey(folder: Path) -> Survey:
    stored = read_json(folder / "extent.json")
    channels = {}
    for name, fields in stored["channels"].items():
        jump = Jump(**fields["jump"]) if fields["jump"] else None
        counter = Counter(**fields["counter"]) if fields.get("counter") else None
        channels[name] = ChannelSurvey(**fields | {"jump": jump, "counter": counter})
    return Survey(channels, stored["unreadable"])
