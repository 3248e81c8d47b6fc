"""Telemetry that arrives in batches: the latest samples, prepared as a run's were, and the rows that they complete."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from esabench.config.settings import Resampling
from esabench.console import warn
from esabench.data.counters import Counter
from esabench.data.formats.times import DAY, iso
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid, impulses, resample
from esabench.data.telemetry import Telemetry
from esabench.dataset.batches import NO_SAMPLES, SampleBatch, missing_message
from esabench.dataset.corrections import Corrections, corrections_for
from esabench.dataset.preparation import Preparation
from esabench.dataset.survey import Survey, causal_survey_of
from esabench.errors import listing, require

_LONGEST_SILENCE = 300 * DAY  # A sample that comes later than this after all others has a wrong date.
_NEVER = np.iinfo(np.int64).min


@dataclass(eq=False)
class LiveState:
    """All that a LiveTelemetry carries from one batch to the next. The dictionaries are by channel."""

    start: int | None = None
    """The time of row 0."""
    rows: int = 0
    """How many rows are complete."""
    has_ended: bool = False
    times: dict[str, np.ndarray] = field(default_factory=dict)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    forgotten: dict[str, int] = field(default_factory=dict)
    """How many samples came before those that are kept."""
    last_counts: dict[str, np.ndarray] = field(default_factory=dict)
    """A counter's latest value, from which its next step is taken."""
    states: dict[str, list[str]] = field(default_factory=dict)
    executions: dict[str, np.ndarray] = field(default_factory=dict)


class LiveTelemetry:
    """A row is complete once a sample has come at or after its time, and every channel has had a sample."""

    def __init__(self, preparation: Preparation) -> None:
        self.preparation, self.period = preparation, preparation.period
        self._settings = Resampling(self.period, None, None, tuple(preparation.monotonic), preparation.causal)
        self._corrections = Corrections(offsets=preparation.offsets, counters=preparation.counters)
        self.state = LiveState(
            times=dict.fromkeys(preparation.channels, NO_SAMPLES.times),
            values=dict.fromkeys(preparation.channels, NO_SAMPLES.values),
            forgotten=dict.fromkeys(preparation.channels, 0),
            states=dict(preparation.states),
            executions=dict.fromkeys(preparation.telecommands, NO_SAMPLES.times),
        )
        self._made: dict[tuple[int, int], dict[str, np.ndarray]] = {}

    def time_of(self, row: int) -> int:
        assert self.state.start is not None
        return self.state.start + row * self.period

    def first_time_of(self, batch: SampleBatch) -> int:
        """Return when a first batch begins, past any samples from a reset clock. It is surveyed as a mission is."""
        counters = {name: self.preparation.counters.get(name, Counter()) for name in self.preparation.monotonic}
        present = {name: own for name, own in batch.samples.items() if len(own.times)}
        survey = Survey({name: causal_survey_of(own, counters.get(name)) for name, own in present.items()})
        corrections = corrections_for(survey, self._settings, self.preparation.channels, training_end=survey.last)
        for warning in corrections.warnings:
            warn(f"{batch.name}: {warning}")
        return survey.first if corrections.start is None else corrections.start

    def require_fit_to_add(self, batch: SampleBatch, is_last: bool) -> None:
        """Raise for a batch that cannot be added. Nothing has changed then."""
        state, span, latest = self.state, batch.span, self.latest
        if is_last:
            missing = [name for name, own in batch.samples.items() if not len(own.times) + len(state.times[name])]
            require(not missing, missing_message(batch.name, missing))
            require(
                span and span[1] > self._complete_until,
                f"{batch.name} has no sample that is new to the monitor; give the last batch to finish, not to update.",
            )
        if span and latest is not None:
            _refuse_wrong_dates(batch, latest, span[1])

    @property
    def latest(self) -> int | None:
        """The time of the latest sample of any channel."""
        return max((int(own[-1]) for own in self.state.times.values() if len(own)), default=None)

    def add(self, batch: SampleBatch, is_last: bool = False) -> np.ndarray:
        """Take a batch's samples, and return the times of those that are left out as late. `state.start` must be set.

        A sample is late if its row is complete, or if its channel already has one at that time or after it.
        """
        state, complete_until, late = self.state, self._complete_until, [NO_SAMPLES.times]
        self._made.clear()
        for name, own in batch.samples.items():
            first = _first_new(own.times, state.times[name], complete_until)
            late.append(own.times[:first])
            if first < len(own.times):
                self._add_samples(name, Samples(own.times[first:], own.values[first:], states=own.states))
        late += self.add_executions(batch.executions)
        if not state.rows:
            self.forget_before(0, 0)
            state.forgotten = dict.fromkeys(state.forgotten, 0)  # A run counts from the sample that row 0 holds.

        silent = [name for name, own in state.times.items() if not len(own)]
        if silent:
            warn(
                f"No row is judged until every channel has a sample; there is none of {listing(silent)}.", of_run=False
            )
        elif is_last:
            last = self.latest
            assert last is not None
            state.rows, state.has_ended = Grid.covering(self.time_of(0), last, self.period).rows, True
        elif batch.span:
            until = batch.span[1] - (not batch.ends_whole)
            if not self.preparation.causal:  # The paper's step of a counter is known only with its next sample.
                ahead = [int(own[-1]) - 1 for name, own in state.times.items() if name in self.preparation.monotonic]
                until = min([until, *ahead])
            state.rows = max(state.rows, (until - self.time_of(0)) // self.period + 1)
        return np.concatenate(late)

    def add_executions(self, executions: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """Take telecommands, which may come before any sample, and return the times of those that are late."""
        known, late = self.state.executions, []
        for name, times in executions.items():
            first = _first_new(times, known[name], self._complete_until)
            late.append(times[:first])
            known[name] = np.concatenate([known[name], times[first:]])
        return late

    def add_earlier(self, batch: SampleBatch) -> None:
        """Take the samples before the monitor's first, and before any telecommands that it already has."""
        later = self.state.executions
        self.state.executions = dict.fromkeys(later, NO_SAMPLES.times)
        self.add(batch)
        self.add_executions(later)

    @property
    def _complete_until(self) -> int:
        return self.time_of(self.state.rows - 1) if self.state.rows else _NEVER

    def _add_samples(self, name: str, new: Samples) -> None:
        state, earlier = self.state, self.state.values[name]
        if name in state.states:
            new, state.states[name] = _renumbered(name, new, state.states[name])
        if name in self.preparation.monotonic:
            before = state.last_counts.get(name, new.values[:0])
            state.last_counts[name] = new.values[-1:].copy()
            values = self._corrections.apply(
                name, replace(new, values=np.append(before, new.values)), self._settings
            ).values
            if self.preparation.causal:
                values = values[len(before) :]
            else:
                earlier = earlier[:-1]  # Its step is the first of `values`.
        else:
            values = self._corrections.apply(name, new, self._settings).values
        state.times[name] = np.concatenate([state.times[name], new.times])
        state.values[name] = np.concatenate([earlier, values])

    def forget_before(self, row: int, samples_of_history: int) -> None:
        """Drop the samples that no row from `row` on needs."""
        state, instant = self.state, self.time_of(row)
        for name, times in state.times.items():
            # A model that carries a state gets all samples since the row before.
            first = int(times.searchsorted(instant - self.period * (row > 0), "right")) - 1 - samples_of_history
            if first > 0:
                state.times[name], state.values[name] = times[first:], state.values[name][first:]
                state.forgotten[name] += first
        for name, times in state.executions.items():
            state.executions[name] = times[times > instant - self.period]

    def rows(self, first: int, stop: int, samples_of_history: int | None = 0) -> Telemetry:
        """Return some complete rows. Their raw samples begin so many before the one that the first row holds.

        With None, they are only the samples that no earlier row has.
        """
        state, preparation = self.state, self.preparation
        grid = Grid(self.time_of(first), self.period, stop - first, first, stop < state.rows or not state.has_ended)
        if (first, stop) not in self._made:
            columns = {}
            for name, times in state.times.items():
                own = Samples(times, state.values[name])
                columns[name] = resample(own, np.zeros(len(times), np.uint8), grid, causal=True)[0]
            self._made[first, stop] = columns | {name: impulses(own, grid) for name, own in state.executions.items()}
        return Telemetry(
            grid,
            self._made[first, stop],
            preparation.targets,
            preparation.telecommands,
            raw=partial(self._raw, grid, samples_of_history),
            executions=state.executions.__getitem__,
        )

    def _raw(self, grid: Grid, samples_of_history: int | None, name: str) -> Samples:
        times = self.state.times[name]
        if samples_of_history is None and grid.first_row:
            first = int(times.searchsorted(grid.start - grid.period, "right"))
        else:
            first = max(int(times.searchsorted(grid.start, "right")) - 1 - (samples_of_history or 0), 0)
        inside = slice(first, times.searchsorted(grid.end, "right"))
        values = self.state.values[name][inside].copy()  # A model may change what it is given.
        return Samples(times[inside].copy(), values, first_sample=self.state.forgotten[name] + first)


def _refuse_wrong_dates(batch: SampleBatch, latest: int, last: int) -> None:
    """Refuse a batch that leaps from `latest` to a date that cannot be right. Every later sample would be late."""
    tomorrow = time.time_ns() + DAY
    if last - latest <= _LONGEST_SILENCE and not latest <= tomorrow < last:
        return
    times = np.unique(np.concatenate([[latest], *(own.times[own.times > latest] for own in batch.samples.values())]))
    before, after = times[:-1], times[1:]
    leaps_into_future = (after - before > DAY) & (before <= tomorrow) & (after > tomorrow)
    is_wrong = (after - before > _LONGEST_SILENCE) | leaps_into_future
    leap = is_wrong.argmax()
    require(
        not is_wrong[leap],
        f"{batch.name} has a sample dated {iso(int(after[leap]))}, and there is none since {iso(int(before[leap]))}; "
        "correct its time, or start a new monitor.",
    )


def _first_new(times: np.ndarray, kept: np.ndarray, complete_until: int) -> int:
    return int(times.searchsorted(max(complete_until, kept[-1]) if len(kept) else complete_until, "right"))


def _renumbered(name: str, samples: Samples, known: list[str]) -> tuple[Samples, list[str]]:
    """Return a text channel with each state numbered as in the run, and all states. A new one gets the next number."""
    positions, values = pd.factorize(samples.values)
    # Without `states`, only states that look like numbers occur in this batch.
    seen = [samples.states[int(value)] if samples.states else _spelled_as_in(known, value) for value in values]
    new = [state for state in seen if state not in known]
    if new:
        warn(f"{name} has states that the run never met: {listing(new)}.")
    known = [*known, *new]
    return replace(samples, values=np.array([known.index(state) for state in seen], np.float32)[positions]), known


def _spelled_as_in(known: Sequence[str], value: float) -> str:
    return next((text for text in (f"{value:g}", str(float(value))) if text in known), f"{value:g}")
