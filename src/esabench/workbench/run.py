"""A finished run, as programs and notebooks get it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from esabench import plug_in_calls
from esabench.config.composing import Config
from esabench.console import warn
from esabench.data.alarms import Alarms
from esabench.data.formats.times import instant, last_instant
from esabench.data.telemetry import Telemetry
from esabench.dataset.dataset import Dataset
from esabench.errors import EsabenchError, require, require_known
from esabench.metrics.ranking import HIERARCHY
from esabench.pipeline.resources import devices
from esabench.ranking.standings import standings
from esabench.store.record import RunRecord
from esabench.store.runs import StoredRun
from esabench.workbench import recompute
from esabench.workbench.monitor import Monitor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUMMARY = (*HIERARCHY, "events", "detected_events", "false_alarms")


class FittedObject:
    """A model that was passed to `run`, which fits it in place."""

    _latest: ClassVar[WeakValueDictionary[int, "FittedObject"]] = WeakValueDictionary()

    def __init__(self, model: object) -> None:
        self.model, self.was_fitted_again = model, False
        if id(model) in self._latest:
            self._latest[id(model)].was_fitted_again = True
        self._latest[id(model)] = self


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A finished run, as `run` and `open_run` return it.

    Attributes
    ----------
    folder
        Where it is stored.
    record
        The content of its run.json, as a dictionary.

    Examples
    --------
    >>> run = esabench.run("global_std3", "mission=demo", "keep_model=true")
    >>> run.metrics["event_f"], run.config["seed"], run.warnings
    """

    folder: Path
    record: dict[str, Any]
    _local: Config = field(default_factory=dict)
    """Its config, with this machine's paths and device."""
    _is_trusted: bool = False
    _object: "FittedObject | None" = None

    @cached_property
    def _stored(self) -> StoredRun:
        return StoredRun(self.folder, RunRecord.from_json(self.record))

    @property
    def ok(self) -> bool:
        """Whether it finished."""
        return self._stored.ok

    @property
    def detector(self) -> str:
        """The detector's name."""
        return self._stored.detector

    @property
    def keeps_model(self) -> bool:
        """Whether it holds its fitted detector."""
        return self._stored.keeps_model

    @property
    def warnings(self) -> list[str]:
        """The warnings that were stored with the run."""
        return self._stored.warnings

    @property
    def metrics(self) -> dict[str, Any]:
        """Each metric by its name."""
        return self._stored.metrics

    @property
    def config(self) -> dict[str, Any]:
        """Every setting, as in config.yaml."""
        return self._stored.config

    def alarms(self) -> Alarms:
        """Return the alarms as intervals by channel. `table("alarms")` has them as a DataFrame.

        Examples
        --------
        >>> run.alarms().by_channel
        """
        return self._stored.alarms()

    def table(self, name: str, **equal: str) -> pd.DataFrame:
        """Return one of the run's Parquet tables as a DataFrame.

        Parameters
        ----------
        name
            The file's name, without `.parquet`.
        **equal
            Keeps only the rows in which these columns have these values.

        Examples
        --------
        >>> run.table("alarms", channel="channel_6")
        """
        return self._stored.table(name, **equal)

    def __repr__(self) -> str:
        found = f"{self.metrics['detected_events']} of {self.metrics['events']} events found"
        summary = f"Run({self._title}: {found}, {self.metrics['false_alarms']} false alarms; {self.folder})"
        return "\n".join([summary, *(f"warning: {warning}" for warning in self.warnings)])

    def _repr_html_(self) -> str:
        cells = {name: self.metrics[name] for name in _SUMMARY} | {"look_ahead": str(self._stored.record.look_ahead)}
        table = pd.DataFrame([cells]).to_html(index=False, float_format="{:.3f}".format)
        warnings = "".join(f"<p>Warning: {escape(warning)}</p>" for warning in self.warnings)
        return f"<p><b>{escape(self._title)}</b></p>{table}{warnings}<p><code>{escape(str(self.folder))}</code></p>"

    @property
    def _title(self) -> str:
        (standing,) = standings([self._stored])
        return f"{standing.entries[0].label} on {standing.title}"

    @cached_property
    def _dataset(self) -> Dataset:
        return recompute.dataset_of(self._stored, self._local)

    def events(self) -> pd.DataFrame:
        """Return a row for each selected event: its name, kinds and span, and whether and when it was found.

        Examples
        --------
        >>> run.events().set_index("event")
        """
        return self.table("events")

    def telemetry(self) -> Telemetry:
        """Return the test telemetry.

        Examples
        --------
        >>> run.telemetry().to_frame()
        """
        return self._dataset.test

    def scores(self) -> pd.DataFrame:
        """Return the test rows' scores, indexed by time: a column for each target, or the one column `score`.

        They come from the cache. If it no longer has them, they are computed again and checked against the run.

        Examples
        --------
        >>> run.scores().loc["2020-02-03"]
        """
        values = self._scores
        start, end = (pd.Timestamp(time).as_unit("ns").value for time in self._stored.record.span)
        times = start + np.arange(len(values)) * ((end - start) // max(len(values) - 1, 1))
        names = ["score"] if values.ndim == 1 else self._stored.record.targets or self._dataset.targets
        index = pd.DatetimeIndex(times.view("datetime64[ns]"), name="time")
        return pd.DataFrame(values.reshape(len(values), -1), index, names, copy=True)

    @cached_property
    def _scores(self) -> np.ndarray:
        values = recompute.cached_scores(self._stored, self._local)
        if values is not None:
            return values
        with recompute.import_plug_ins(self._stored, self._is_trusted):
            if not self.keeps_model or self.config.get("refit_every"):  # The kept fit made only the last scores.
                values, _ = recompute.recomputed(self._stored, self._local, False, self._is_trusted)
                return values
            values = plug_in_calls.scores_of(self.detector, self.model(), self.telemetry())
        if not recompute.scores_match_run(self._stored, values):
            warn(
                f"The kept model of {self.folder} does not give exactly the run's scores here; these are its new ones."
            )
        return values

    def model(self) -> Any:
        """Return the fitted model: the kept one, the object that was passed to `run`, or else one that is refitted.

        Examples
        --------
        >>> run.model().score(run.telemetry())
        """
        if self.keeps_model:
            with devices.claim(self._local["device"]) as device:
                return recompute.kept_detector(self._stored, device, self._is_trusted).model
        if self._object is not None:
            require(
                not self._object.was_fitted_again,
                "A later run has fitted this run's object again; pass each run its own object, or keep_model=true.",
            )
            return self._object.model
        with recompute.import_plug_ins(self._stored, self._is_trusted):
            _, model = recompute.recomputed(self._stored, self._local, True, self._is_trusted)
            return model

    def apply(self, data: Path | str | pd.DataFrame) -> pd.DataFrame:
        """Return the kept detector's alarms on new data, as a DataFrame of `channel`, `start` and `end`.

        Parameters
        ----------
        data
            A file, a mission's folder or a table of samples. The run must have had `keep_model=true`.

        Examples
        --------
        >>> run.apply(run.telemetry()["2020-02-03":"2020-02-04"].to_frame())
        """
        return Monitor(self._stored, self._local, self._is_trusted).finish(data)

    def monitor(self, state: Path | str | None = None) -> Monitor:
        """Return a `Monitor`, which gives the kept detector's alarms on telemetry that arrives in batches.

        Parameters
        ----------
        state
            A folder that a monitor's `save` wrote, to go on from.

        Examples
        --------
        >>> run.monitor().update(run.telemetry()[:120].to_frame())
        """
        return Monitor(self._stored, self._local, self._is_trusted, None if state is None else Path(state).expanduser())

    def plot(
        self,
        start: object = None,
        end: object = None,
        *,
        event: str | None = None,
        channels: Sequence[str] | None = None,
        width: float = 7.0,
    ) -> "Figure":
        """Return a matplotlib figure of the telemetry, labels, scores, threshold and alarms.

        Parameters
        ----------
        start, end
            The span to show. By default, the whole test set. For a collection's series without times, give row numbers.
        event
            An event's name, to show its surroundings instead.
        channels
            By default, up to four that are labelled or alarmed in the span.
        width
            In inches: 7 for a journal's two columns, and 3.4 for one.

        Examples
        --------
        >>> run.plot("2020-02-03", "2020-02-04").savefig("two_days.pdf")
        """
        from esabench.report.clock import Clock, instant_of_row
        from esabench.workbench.plot import PlottedRun, draw, dynamic_threshold_of

        grid, clock = self.telemetry().grid, Clock.of(self._stored)
        first, last = grid.start, grid.end
        if event is not None:
            events = self.events().set_index("event")
            require_known("event", event, events.index)
            first, last = (pd.Timestamp(events.loc[event, name]).value for name in ("start", "end"))
            margin = max(last - first, 60 * grid.period)
            first, last = first - margin, last + margin
        if start is not None:
            first = (
                instant_of_row(float(start)) if clock.in_rows and isinstance(start, Real) else instant(start, "start")
            )
        if end is not None:
            last = instant_of_row(float(end)) if clock.in_rows and isinstance(end, Real) else last_instant(end, "end")
        require(first < last, "The span to plot must end after it starts.")
        try:
            scores = self._scores
        except EsabenchError as error:
            warn(f"The figure has no scores. {error}")
            scores = None
        levels, dynamic = self._stored.record.levels, dynamic_threshold_of(self.config)
        scene = PlottedRun(self._title, self._dataset, self._stored.alarms(), scores, levels, dynamic, clock)
        return draw(scene, first, last, [channels] if isinstance(channels, str) else channels, width)
