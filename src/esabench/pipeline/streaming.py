"""A fitted detector on rows that keep arriving. Its output does not depend on where they are cut into batches.

Each stage is called as in a run, on the rows that it has not yet decided and on as many before them as it reads. Of its
output, only the rows that no later row can change are passed on.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from esabench import plug_in_calls
from esabench.console import warn
from esabench.data.alarms import Alarms
from esabench.data.formats.times import iso
from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry
from esabench.dataset.live import LiveTelemetry
from esabench.detectors.ensemble import Ensemble
from esabench.errors import first_line, listing
from esabench.intervals import Intervals
from esabench.pipeline.detector import Detector
from esabench.pipeline.off_grid import at_sample_times
from esabench.plug_in_calls import SampleScores
from esabench.probe.snapshot import Snapshot, is_built_in
from esabench.protocols import ScoresSamples, carries_state, decides_later, history_of, offers, rows_read_ahead
from esabench.store.look_ahead import LookAhead

ALL_ROWS = 2**62
_MOST_ROWS_TO_WAIT = 10_000  # A component that fails on fewer rows may only need more of them.


@dataclass(frozen=True)
class _Reach:
    """What a model or a threshold reads around a row."""

    rows_before: int
    samples_before: int
    rows_after: int

    @classmethod
    def of(
        cls, component: object, partner: object, measured: LookAhead, has_state: bool, least_history: int
    ) -> "_Reach":
        """The run has `measured` both together. A plug-in is charged with all that its partner does not declare."""
        after = rows_read_ahead(component)
        if after is None or not is_built_in(type(component).__module__):
            unexplained = (measured.rows or 0) - (rows_read_ahead(partner) or 0)
            after = ALL_ROWS if measured.reads_all and unexplained > 0 else max(after or 0, unexplained)
        if has_state:
            return cls(0, 0, 0)
        rows, samples = history_of(component)
        return cls(ALL_ROWS if rows is None else max(rows, least_history), samples, after)

    def first_row(self, undecided: int) -> int:
        return max(undecided - self.rows_before, 0)


@dataclass(eq=False)
class FlagState:
    """All that a FlagStream carries from one batch to the next."""

    scored: int = 0
    flagged: int = 0
    """How many rows have their final scores, and how many their final flags."""
    scores: np.ndarray | None = None
    """The latest of those scores, as far back as the threshold reads."""
    samples: dict[str, SampleScores] = field(default_factory=dict)
    """The scores of the raw samples in the rows that await their flags."""
    votes: dict[int, np.ndarray] = field(default_factory=dict)
    """Each member's flags from the row `scored` on."""
    model: dict[str, Any] = field(default_factory=dict)
    threshold: dict[str, Any] = field(default_factory=dict)


class FlagStream:
    """A detector's model and threshold, or an ensemble's members and their vote."""

    def __init__(self, detector: Detector, live: LiveTelemetry, measured: LookAhead) -> None:
        self.state, self._detector, self._live = FlagState(), detector, live
        model, threshold = detector.model, detector.threshold
        self._members = [FlagStream(member, live, measured) for member in detector.members]
        # An ensemble's members account for its look-ahead.
        measured = LookAhead(0) if self._members else measured
        self._model_has_state, self._threshold_has_state = carries_state(model), decides_later(threshold)
        # A model gets one earlier row at least, since its first row stands for all the raw samples before it.
        self._model = _Reach.of(model, threshold, measured, self._model_has_state or bool(self._members), 1)
        self._threshold = _Reach.of(threshold, model, measured, self._threshold_has_state, 0)
        self.scores_samples = self._model_has_state or offers(model, ScoresSamples)

    @property
    def streams(self) -> list["FlagStream"]:
        """This stream, and those of all members."""
        return [self, *(stream for member in self._members for stream in member.streams)]

    @property
    def reads_all_later_rows(self) -> bool:
        return any(ALL_ROWS in (own._model.rows_after, own._threshold.rows_after) for own in self.streams)

    @property
    def remembers_all_rows(self) -> bool:
        """Whether a model's scores may depend on any earlier row. It then scores its first rows without a warning."""
        return any(own._model_has_state or own._model.rows_before == ALL_ROWS for own in self.streams)

    @property
    def needed(self) -> tuple[int, int]:
        """The first row that it will read again, and how many samples before that row."""
        rows, samples = [], []
        for own in self.streams:
            rows += [own._model.first_row(own.state.scored), own._first_row_for_threshold]
            samples += [own._model.samples_before, own._threshold.samples_before]
        return min(rows), max(samples)

    @property
    def _first_row_for_threshold(self) -> int:
        return self.state.scored if self._threshold_has_state else self._threshold.first_row(self.state.flagged)

    def advance(self, known_scores: np.ndarray | None = None) -> np.ndarray | None:
        """Return the flags of the next rows that are decided, or None if there are none.

        `known_scores` are the run's own, of a series that begins with these rows. They spare calling the model.
        """
        state, first = self.state, self.state.scored
        if self._members:
            scores = self._count_votes()
        elif known_scores is not None and not self.scores_samples:
            shared = min(self._live.state.rows, len(known_scores) - 1)  # The run scored its last row as the last.
            scores = known_scores[: max(shared - self._model.rows_after, 0)]
        else:
            scores = self._next_scores()
        if scores is None or not len(scores):
            return None
        state.scored += len(scores)
        if not self._members:
            self._warn_of_unjudged_rows(scores, first)
        flags = self._next_flags(scores, first)
        if flags is None or not len(flags):
            return None
        state.flagged += len(flags)
        return flags

    def _count_votes(self) -> np.ndarray | None:
        assert isinstance(self._detector.model, Ensemble)
        votes = self.state.votes
        for number, member in enumerate(self._members):
            flags = member.advance()
            member.state.samples.clear()
            if flags is not None:
                votes[number] = np.concatenate([votes[number], flags]) if number in votes else flags
        if len(votes) < len(self._members):
            return None
        rows = min(map(len, votes.values()))
        self.state.votes = {number: flags[rows:] for number, flags in votes.items()}
        return self._detector.model.tally(flags[:rows] for flags in votes.values())

    def _next_scores(self) -> np.ndarray | None:
        state, live, detector = self.state, self._live, self._detector
        stop = self._decidable(live.state.rows, self._model)
        if stop <= state.scored:
            return None
        if carries_state(detector.model):
            rows = live.rows(state.scored, stop, samples_of_history=None)
            scores, samples = plug_in_calls.next_scores_of(detector.name, detector.model, rows, state.model)
            self._keep_samples(samples, stop)
            return scores

        first = self._model.first_row(state.scored)
        rows = live.rows(first, live.state.rows, self._model.samples_before)
        with Snapshot(detector.model).restored() as model:  # A plug-in may change itself as it scores.
            found = self._unless_too_few(
                lambda: plug_in_calls.scores_of(detector.name, model, rows, allow_all_nan=True), model, state.scored
            )
            if found is None or (self._may_wait(state.scored) and np.isnan(found).all()):
                return None
            if offers(model, ScoresSamples):
                every = {name: plug_in_calls.sample_scores_of(model, rows, name) for name in rows.targets}
                self._keep_samples({name: own for name, own in every.items() if own is not None}, stop)
        return found[state.scored - first : stop - first]

    def _keep_samples(self, samples: dict[str, SampleScores], stop: int) -> None:
        """Keep the scores of the samples that belong to the rows from `scored` until `stop`."""
        state, live = self.state, self._live
        for name, (times, scores) in samples.items():
            inside = slice(*times.searchsorted([live.time_of(state.scored - 1), live.time_of(stop - 1)], "right"))
            earlier = state.samples.get(name, (times[:0], scores[:0]))
            state.samples[name] = np.append(earlier[0], times[inside]), np.append(earlier[1], scores[inside])

    def take_samples(self) -> dict[str, SampleScores]:
        """Return the scores of the samples in the rows that have been flagged since the last call."""
        taken, kept, until = self.state.samples, {}, self._live.time_of(self.state.flagged - 1)
        for name, (times, scores) in taken.items():
            first = times.searchsorted(until, "right")
            if first < len(times):
                kept[name] = times[first:], scores[first:]
        self.state.samples = kept
        return taken

    def _next_flags(self, new_scores: np.ndarray, first_new: int) -> np.ndarray | None:
        state, live, detector = self.state, self._live, self._detector
        if decides_later(detector.threshold):
            rows = live.rows(first_new, state.scored, samples_of_history=None)
            undecided = state.scored - state.flagged
            return plug_in_calls.next_flags_of(detector.threshold, rows, new_scores, state.threshold, undecided)

        first, stop = self._first_row_for_threshold, self._decidable(state.scored, self._threshold)
        scores = new_scores if state.scores is None else np.concatenate([state.scores, new_scores])
        state.scores = scores = scores[len(scores) - (state.scored - first) :]
        scores.flags.writeable = False
        if stop <= state.flagged:
            return None
        rows = live.rows(first, state.scored, self._threshold.samples_before)
        with Snapshot(detector.threshold).restored() as threshold:
            flags = self._unless_too_few(
                lambda: plug_in_calls.flags_of(detector.name, threshold, rows, scores), threshold, state.flagged
            )
        if flags is None:
            return None
        state.scores = scores[self._threshold.first_row(stop) - first :]
        return flags[state.flagged - first : stop - first]

    def _decidable(self, rows: int, reach: _Reach) -> int:
        return rows if self._live.state.has_ended else rows - reach.rows_after

    def _may_wait(self, decided: int) -> bool:
        return not decided and not self._live.state.has_ended and self._live.state.rows < _MOST_ROWS_TO_WAIT

    def _unless_too_few(self, call: Callable[[], np.ndarray], component: object, decided: int) -> np.ndarray | None:
        """Return what a component gives, or None if it is a plug-in and fails on the series' first rows."""
        try:
            return call()
        except Exception as error:
            if is_built_in(type(component).__module__) or not self._may_wait(decided):
                raise
            warn(
                f"{self._title} waits for more rows, since it fails on those so far: {first_line(error)}", of_run=False
            )
            return None

    @property
    def _title(self) -> str:
        name, ensemble = self._detector.name, self._detector.member_of
        return f"{ensemble}'s member {name}" if ensemble else name

    def _warn_of_unjudged_rows(self, scores: np.ndarray, first: int) -> None:
        """Warn of the rows that have no score, and of those that a threshold with a `warm_up` never flags."""
        is_unjudged = np.isnan(scores).reshape(len(scores), -1)
        warm_up = getattr(self._detector.threshold, "warm_up", 0)
        if isinstance(warm_up, int):
            is_unjudged[: max(warm_up - first, 0)] = True
        if not is_unjudged.any():
            return
        grid = Grid(self._live.time_of(first), self._live.period, len(scores))
        targets_by_rows: dict[str, list[str]] = defaultdict(list)
        for target, column in zip(self._live.preparation.targets, is_unjudged.T):
            if column.any():
                targets_by_rows[_describe_rows(column, grid)].append(target)
        advice = " Let the file begin earlier than the rows that matter." if is_unjudged[0].any() and not first else ""
        for rows, targets in targets_by_rows.items():
            where = f" on {listing(targets)}" if len(targets) < is_unjudged.shape[1] else ""
            warn(f"{self._title} could not judge {rows}{where}, so it raises no alarm there.{advice}", of_run=False)


def _describe_rows(is_unjudged: np.ndarray, grid: Grid) -> str:
    ranges = Intervals.from_flags(is_unjudged)
    spans = [
        f"{iso(grid.times(int(first)))} to {iso(grid.times(int(stop) - 1))}"
        for first, stop in zip(ranges.starts, ranges.ends)
    ]
    return f"{int(is_unjudged.sum()):,} of {grid.rows:,} rows ({listing(spans)})"


@dataclass(eq=False)
class AlarmState:
    """All that an AlarmStream carries from one batch to the next. The dictionaries are by channel."""

    passed_rows: int = 0
    """How many rows have passed the memory of rare events."""
    recent: dict[str | None, Intervals] = field(default_factory=dict)
    """The threshold's alarms, as far back as that memory reads."""
    unsettled: dict[str | None, Intervals] = field(default_factory=dict)
    """The last alarm before reshaping, if a later one may still join it."""
    open: dict[str | None, Intervals] = field(default_factory=dict)
    """The alarm that has begun, as far as it is certain."""


class AlarmStream:
    """A whole detector: its flags, as alarms that are post-processed."""

    def __init__(self, detector: Detector, live: LiveTelemetry, measured: LookAhead) -> None:
        self.state, self.flags = AlarmState(), FlagStream(detector, live, measured)
        self._detector, self._live = detector, live

    def advance(self, known_scores: np.ndarray | None = None) -> dict[str | None, Intervals]:
        """Judge the rows that are now complete, and return the alarms that have closed. `state.open` has the rest."""
        first, flags = self.flags.state.flagged, self.flags.advance(known_scores)
        closed = {} if flags is None else self._settle(*self._past_memory(self._to_alarms(flags, first)))
        row, samples = self.flags.needed
        self._live.forget_before(min(row, self._first_row_needed), samples)
        return closed

    @property
    def _first_row_needed(self) -> int:
        memory = self._detector.memory
        return max(self.state.passed_rows - (memory.rows_of_history if memory else 1), 0)

    def _to_alarms(self, flags: np.ndarray, first: int) -> Alarms:
        live, samples = self._live, self.flags.take_samples()
        if not flags.any():
            return Alarms({})
        alarms = Alarms.from_flags(flags, Grid(live.time_of(first), live.period, len(flags)), live.preparation.targets)
        if samples:
            before = max(first - 1, 0)  # An alarm may start just after this row.
            grid = Grid(live.time_of(before), live.period, first + len(flags) - before)
            rows = Telemetry(grid, {}, live.preparation.targets)
            alarms = at_sample_times(alarms, samples.get, rows, plug_in_calls.levels_of(self._detector.threshold, rows))
        return Alarms({name: own for name, own in alarms.by_channel.items() if len(own)})

    def _past_memory(self, alarms: Alarms) -> tuple[Alarms, int]:
        """Return the next alarms that no rare event explains, and the instant from which more may follow."""
        state, live, memory = self.state, self._live, self._detector.memory
        flagged = self.flags.state.flagged
        # Off the grid, the next row's alarm may start before that row.
        is_off_grid = self.flags.scores_samples and not live.state.has_ended
        if memory is None:
            state.passed_rows = flagged
            return alarms, live.time_of(flagged - 1) + 1 if is_off_grid else live.time_of(flagged)

        first, begin = self._first_row_needed, live.time_of(state.passed_rows)
        for name in {**state.recent, **alarms.by_channel}:
            joined = Intervals.union(own[name] for own in (state.recent, alarms.by_channel) if name in own)
            state.recent[name] = joined.clip(live.time_of(first), live.time_of(flagged))
        state.recent = {name: own for name, own in state.recent.items() if len(own)}
        readable = flagged if live.state.has_ended else live.state.rows - memory.rows_read_ahead
        state.passed_rows = max(state.passed_rows, min(flagged - is_off_grid, readable))
        until = live.time_of(state.passed_rows)
        if not state.recent:
            return Alarms({}), until
        remaining = memory.withhold(Alarms(state.recent), live.rows(first, live.state.rows))
        return Alarms({name: own.clip(begin, until) for name, own in remaining.by_channel.items()}), until

    def _settle(self, alarms: Alarms, known_until: int) -> dict[str | None, Intervals]:
        state, live, closed = self.state, self._live, {}
        for name in {**state.unsettled, **state.open, **alarms.by_channel}:
            given = Intervals.union(own[name] for own in (state.unsettled, alarms.by_channel) if name in own)
            certain, final_before, state.unsettled[name] = self._detector.post.settle(given, known_until)
            certain = Intervals.union([state.open.get(name, certain[:0]), certain])
            certain = Intervals(np.maximum(certain.starts, live.time_of(0)), certain.ends)
            if live.state.has_ended:
                certain = certain.clip(live.time_of(0), live.time_of(live.state.rows))
            is_final = (certain.ends < final_before) | live.state.has_ended
            closed[name], state.open[name] = certain[is_final], certain[~is_final]
        state.unsettled = {name: own for name, own in state.unsettled.items() if len(own)}
        state.open = {name: own for name, own in state.open.items() if len(own)}
        return closed
