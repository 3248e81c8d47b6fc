"""A run's kept detector on telemetry that arrives in batches."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from esabench.config.composing import Config
from esabench.config.settings import Location, reading_settings
from esabench.console import note, quiet, warn
from esabench.data.formats.reading import Reading
from esabench.data.formats.times import iso
from esabench.dataset.batches import SampleBatch, batch_before, read_batch
from esabench.dataset.live import LiveState, LiveTelemetry
from esabench.dataset.missions import needs_download
from esabench.errors import EsabenchError, require
from esabench.pipeline.resources import devices
from esabench.pipeline.streaming import AlarmState, AlarmStream, FlagState
from esabench.store.monitor_state import open_state, save_state
from esabench.store.runs import StoredRun
from esabench.store.trust import Trust
from esabench.workbench import recompute

_MOST_ROWS_BETWEEN = 10  # Telemetry that begins this soon after the run's last row follows on from it.
_NO_END = np.iinfo(np.int64).min  # As a datetime, it is NaT.

_Alarm = tuple[str | None, int, int]


class Monitor:
    """Takes telemetry in batches, and gives the alarms that a run on all of it would. `Run.monitor` makes one.

    An alarm is a row of `channel`, `start` and `end`. While it is open it has no `end`. Its start never changes, and
    it is never taken back.

    Parameters
    ----------
    run, local, trusted, state, reading
        The stored run, its settings on this machine, `trust`, a saved state, and how to read files. `Run.monitor`
        gives them.

    Examples
    --------
    >>> monitor = run.monitor()
    >>> frame = run.telemetry().to_frame()
    >>> changes = [monitor.update(day) for _, day in frame[:"2020-02-02"].groupby(lambda time: time.date())]
    >>> monitor.save("state")
    >>> run.monitor("state").alarms()
    """

    def __init__(
        self, run: StoredRun, local: Config, trusted: bool, state: Path | None = None, reading: Reading | None = None
    ) -> None:
        self._run, self._local = run, local
        self._reading = replace(reading or reading_settings(local), label_column=None)
        self._imports_copies = trusted and bool(recompute.differing_sources(run))
        with devices.claim(local["device"]) as device, self._plug_ins():
            detector = recompute.kept_detector(run, device, trusted)
            # No trust is extended to the state, which other people may be able to write.
            saved = open_state(state, run.record.key, Trust(run.folder, run.record.code or {})) if state else None
        assert detector.preparation is not None  # Every kept detector has one.
        self._live = LiveTelemetry(detector.preparation)
        self._stream = AlarmStream(detector, self._live, run.record.look_ahead)
        self._closed: list[_Alarm] = []
        self._first_time = _NO_END
        """The time of the first sample that it was given. Alarms that end before it are the run's own."""
        self._is_sound = True
        if saved:
            self._live.state, self._stream.state = LiveState(**saved["live"]), AlarmState(**saved["alarms"])
            for stream, own in zip(self._stream.flags.streams, saved["flags"], strict=True):
                stream.state = FlagState(**own)
            channels, spans = saved["closed"]
            self._closed = [(self._names[channel], *span) for channel, span in zip(channels, spans.tolist())]
            self._first_time = saved["first_time"]

    def update(self, frame: pd.DataFrame | Path | str) -> pd.DataFrame:
        """Take the next samples, and return the alarms that have opened or closed.

        A sample is left out, with a warning, if its row is already complete or its channel has a sample at or after
        its time. So a repeated batch changes nothing.

        Parameters
        ----------
        frame
            A table of samples, a file or a mission's folder.

        Returns
        -------
        pandas.DataFrame
            The alarms, in the order of their starts. One that has both opened and closed comes once.

        Examples
        --------
        >>> run.monitor().update(run.telemetry()[:120].to_frame())
        """
        require(
            not self._stream.flags.reads_all_later_rows,
            f"{self._run.detector} reads all later rows, so a monitor could never decide; apply it to a whole file, "
            "without state=.",
        )
        if self._run.record.look_ahead.rows is None:
            warn(
                f"The look-ahead of {self._run.detector} is unknown. If it reads more later rows than its "
                "rows_read_ahead, its alarms depend on where the batches are cut.",
                of_run=False,
            )
        return self._table(self._take(frame, is_last=False))

    def finish(self, frame: pd.DataFrame | Path | str) -> pd.DataFrame:
        """Take the last samples, judge every row that is left as a run judges its last ones, and close every alarm.

        Parameters
        ----------
        frame
            As for `update`. The monitor takes nothing after it.

        Returns
        -------
        pandas.DataFrame
            All alarms, as from `alarms`.

        Examples
        --------
        >>> run.monitor().finish(run.telemetry()[:120].to_frame())
        """
        self._take(frame, is_last=True)
        return self.alarms()

    def alarms(self) -> pd.DataFrame:
        """Return all alarms so far, in the order of their starts. The channel is None where none is named.

        Examples
        --------
        >>> run.monitor().alarms()
        """
        return self._table(self._closed + self._open())

    @property
    def judged_until(self) -> pd.Timestamp | None:
        """The time of the last row that has been judged, or None if there is none yet."""
        rows = self._stream.state.passed_rows
        return pd.Timestamp(self._live.time_of(rows - 1)) if rows else None

    @property
    def waiting_rows(self) -> int:
        """How many complete rows are not yet judged, because the detector reads ahead or needs more to begin."""
        return self._live.state.rows - self._stream.state.passed_rows

    def save(self, folder: Path | str) -> None:
        """Write the monitor's state, for `Run.monitor` to go on from. The folder has the old state or the new one.

        Parameters
        ----------
        folder
            It is made if need be. Of its files, only an earlier state of the same run is replaced.

        Examples
        --------
        >>> run.monitor().save("state")
        """
        self._require_sound()
        numbers = {name: number for number, name in enumerate(self._names)}
        channels = np.array([numbers[alarm[0]] for alarm in self._closed], np.int32)
        state = {
            "live": vars(self._live.state),
            "flags": [vars(stream.state) for stream in self._stream.flags.streams],
            "alarms": vars(self._stream.state),
            "closed": (channels, np.array([alarm[1:] for alarm in self._closed], np.int64)),
            "first_time": self._first_time,
        }
        save_state(Path(folder).expanduser(), self._run.record.key, state)

    def _take(self, data: object, is_last: bool) -> list[_Alarm]:
        """Add a batch, and return the alarms that it has opened or closed."""
        self._require_sound()
        live = self._live
        require(not live.state.has_ended, "This monitor has finished; make a new one.")
        batch = read_batch(data, live.preparation, self._reading, self._local["mission"]["trust_pickles"])
        closed_before, open_before = len(self._closed), self._open()
        if live.state.start is None and batch.span:
            self._begin(batch, is_last)
        live.require_fit_to_add(batch, is_last)
        if live.state.start is None:
            live.add_executions(batch.executions)
            return []

        reached = live.latest
        with self._changing():
            late = live.add(batch, is_last)
            self._advance()
        if len(late) and reached is not None:
            # The times make each batch's warning a new one, which is printed.
            warn(
                f"{batch.name}: {len(late):,} samples are repeated or late, and are left out. They are from "
                f"{iso(int(late.min()))} to {iso(int(late.max()))}, and the monitor had reached {iso(reached)}.",
                of_run=False,
            )
        return self._closed[closed_before:] + [alarm for alarm in self._open() if alarm not in open_before]

    def _begin(self, batch: SampleBatch, is_last: bool) -> None:
        """Place row 0 for the first batch. If that follows on from the run's test rows, go through those first."""
        live, (start, end) = self._live, self._test_span
        first_time = live.first_time_of(batch)
        follows_on = start - live.period < first_time <= end + _MOST_ROWS_BETWEEN * live.period
        earlier = self._runs_rows_before(first_time) if follows_on else None
        if not earlier:
            live.require_fit_to_add(batch, is_last)  # So that a batch that is refused does not place row 0.
        is_refitted = bool(self._run.config.get("refit_every"))
        if is_refitted and first_time < end:
            warn(
                f"{batch.name} begins before the run's test rows end. The run kept its last fit, which has learned "
                "from earlier test rows, so the alarms there may differ from the run's.",
                of_run=False,
            )
        if not follows_on and self._stream.flags.remembers_all_rows:
            warn(
                f"{batch.name} does not follow on from the run's test rows, which end at {iso(end)}. So "
                f"{self._run.detector} starts afresh at {iso(first_time)}, and could not judge the first rows against "
                "those just before them. For one file after another, keep a monitor's state, as with state=FOLDER.",
                of_run=False,
            )

        self._first_time = first_time
        live.state.start = start if earlier else first_time // live.period * live.period
        if earlier:
            with self._changing(), quiet():
                live.add_earlier(earlier)
                can_reuse = live.state.rows and not is_refitted  # A refitted run's scores come from several fits.
                self._advance(recompute.cached_scores(self._run, self._local) if can_reuse else None)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Run a block that changes the state. If it fails halfway, the monitor takes and saves nothing more."""
        self._is_sound = False
        with self._plug_ins():
            yield
        self._is_sound = True

    def _advance(self, known_scores: np.ndarray | None = None) -> None:
        for name, own in self._stream.advance(known_scores).items():
            new = own[own.ends > self._first_time]
            self._closed += [(name, start, end) for start, end in zip(new.starts.tolist(), new.ends.tolist())]

    def _open(self) -> list[_Alarm]:
        """One from the run's own rows counts only once it is certain to reach the monitor's."""
        every = self._stream.state.open.items()
        return [(name, int(own.starts[0]), _NO_END) for name, own in every if own.ends[0] > self._first_time]

    def _runs_rows_before(self, first_time: int) -> SampleBatch | None:
        """Return the run's test samples before an instant, or None if its data is not at hand."""
        start = self._test_span[0]
        try:
            require(not needs_download(Location.of(self._local)), "Its mission is not on this machine.")
            reader = recompute.dataset_of(self._run, self._local).mission.reader
            earlier = batch_before(reader, self._live.preparation, min(start, first_time), first_time)
        except EsabenchError as error:
            if first_time > start:
                warn(f"The telemetry follows on from the run's rows, but is judged without them. {error}", of_run=False)
            return None
        if first_time > start:
            note(f"Going on from the run's test rows before {iso(first_time)}.")
        return earlier

    @property
    def _test_span(self) -> list[int]:
        return [pd.Timestamp(time).as_unit("ns").value for time in self._run.record.span]

    @property
    def _names(self) -> list[str | None]:
        return [None, *self._live.preparation.targets]

    def _plug_ins(self) -> AbstractContextManager[None]:
        return recompute.import_plug_ins(self._run, trusted=True) if self._imports_copies else nullcontext()

    def _require_sound(self) -> None:
        require(self._is_sound, "An error has stopped this monitor within a batch; open its last saved state again.")

    def _table(self, alarms: Iterable[_Alarm]) -> pd.DataFrame:
        places = {name: place for place, name in enumerate(self._names)}
        ordered = sorted(alarms, key=lambda alarm: (alarm[1], places[alarm[0]]))
        spans = np.array([alarm[1:] for alarm in ordered], np.int64).reshape(-1, 2).view("datetime64[ns]")
        channels = np.array([alarm[0] for alarm in ordered], object)
        return pd.DataFrame({"channel": channels, "start": spans[:, 0], "end": spans[:, 1]})
