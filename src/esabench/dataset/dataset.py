"""One mission, phase and channel set: the training and the test telemetry."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from esabench.config.settings import USUAL_STEP, Location, Resampling, Split, setting
from esabench.console import warn
from esabench.data.formats.times import iso
from esabench.data.mission.catalog import ANOMALY, CODES, RARE_EVENT
from esabench.data.mission.releases import has_published_size
from esabench.data.mission.samples import SampleReader, Samples
from esabench.data.mission.single_file import SingleFile
from esabench.data.resample import Grid, label_codes, resample, samples_over
from esabench.data.telemetry import Telemetry
from esabench.dataset.corrections import Corrections, corrections_for
from esabench.dataset.grids import Grids
from esabench.dataset.missions import Missions
from esabench.dataset.official_rules import is_papers_data, with_default_rules
from esabench.dataset.survey import Surveyor
from esabench.errors import EsabenchError, listing, require, require_known, suggestion
from esabench.identity.keys import corrected_fingerprint, data_key
from esabench.meter import StageCost, measured
from esabench.store.cache import Store


class Dataset:
    """The data of one job. Making it reads the mission's tables; the telemetry is resampled on first use."""

    def __init__(
        self, config: Mapping[str, Any], missions: Missions | None = None, forced_by: str | None = None
    ) -> None:
        self.location, self.split = Location.of(config), Split.of(config)
        self._config, self.phase = config, str(config["phase"] or "all")
        if missions is None:
            missions = Missions()
        self.mission = missions[self.location]
        self.is_papers_data = is_papers_data(self.mission, self.location)
        self._requested = Resampling.of(with_default_rules(config, self.is_papers_data))
        if self._requested.causal:
            self.split = _without_shared_row(self.split, Split.of({**config, "split": "test"}).test_start)
        self.catalog = self.mission.catalog
        self.catalog.in_order(self._requested.monotonic)  # This raises for an unknown channel.

        chosen = setting(config, "channels", str, list)
        self.channels = self._channel_set("channels")
        self.targets = [name for name in self.catalog.targets if name in self.channels]
        require(self.targets, "None of these channels is a target; choose one whose Target is YES in channels.csv.")
        if chosen == "full" and isinstance(self.mission.source, SingleFile):
            alike = self.mission.source.channels_like_labels
            require(
                not alike,
                f"{self.mission.source.path}: {listing(alike)} marks the labelled events and nothing else, as labels "
                "do. Name the columns that are telemetry, as in channels=[a,b].",
            )
        self.telecommands = self._telecommands() if chosen == "full" else []
        self.scored = self.targets
        if config.get("score_channels") not in (None, "full"):
            self.scored = self._channel_set("score_channels")
            require(self.scored, "score_channels is empty; name some targets or leave it out.")
            for name in self.scored:
                require(name in self.targets, f"score_channels: '{name}' is not a target of this channel set.")
        self.store = Store(self.location.data_folder, forced_by)
        self.costs: dict[str, StageCost] = {}
        inputs, training_end = self.channels + self.telecommands, self.split.training_end
        self._surveyor = Surveyor(self.mission, self.location, self._requested, training_end, self.store, inputs)

    @cached_property
    def corrections(self) -> Corrections:
        if not self._surveyor.looks_for_faults:
            return Corrections()
        corrections = corrections_for(self._surveyor.survey, self._requested, self.channels, self.split.training_end)
        for warning in corrections.warnings:
            warn(f"{self.mission.source.path.name}: {warning}")
        return corrections

    @cached_property
    def resampling(self) -> Resampling:
        """The user's resampling settings, with the period and the start filled in from the samples where needed."""
        settings = self._requested
        if settings.period == USUAL_STEP:
            settings = replace(settings, period=self._surveyor.survey.usual_step(self.catalog.targets))
        if self.corrections.start is not None:
            settings = replace(settings, start=self.corrections.start)
        return settings

    @cached_property
    def grids(self) -> Grids:
        return Grids(self._surveyor, self.resampling, self.corrections)

    @cached_property
    def fingerprint(self) -> str:
        """The mission's fingerprint, with the corrections to its values if there are any."""
        return corrected_fingerprint(self.mission.fingerprint, self.corrections.by_channel)

    @cached_property
    def labels_outlast_data(self) -> bool:
        """Whether a scored label row ends after the last sample. Such a row is clipped, and never dropped."""
        if self.is_papers_data or self.location.archive or self._requested.end is not None:
            return False
        labels, end = self.catalog.labels, self.grids.grid.end
        outlasts = (labels["start"].to_numpy() <= end) & (labels["end"].to_numpy() > end)
        if not outlasts.any():
            return False
        return self.test_grid.end == end and bool(labels["channel"][outlasts].isin(self.scored).any())

    def _channel_set(self, key: str) -> list[str]:
        chosen = setting(self._config, key, str, list)
        if chosen == "full":
            return list(self.catalog.channels.index)
        if chosen == "lightweight":
            chosen = setting(self._config, "mission.lightweight", list, optional=True)
            require(chosen, f"This mission has no lightweight set; use {key}=full or a list.")
        elif isinstance(chosen, str):
            options = ["lightweight", "full", *self.catalog.channels.index]
            require(chosen in options, f"Unknown {key} '{chosen}'. {suggestion(chosen, options)}")
            chosen = [chosen]
        return self.catalog.in_order(chosen)

    def _telecommands(self) -> list[str]:
        chosen = setting(self._config, "mission.telecommands", int, list)
        priorities = self.catalog.telecommands
        if isinstance(chosen, int):
            return [name for name, priority in priorities.items() if priority >= chosen]
        for name in chosen:
            require_known("telecommand", name, priorities)
        return [name for name in priorities if name in chosen]

    @cached_property
    def key(self) -> str:
        """The key of everything that a detector sees."""
        return data_key(self.fingerprint, self.resampling, self.split, self.channels, self.telecommands)

    @property
    def origin(self) -> str:
        """`simulated`, `esa-ad` or `custom`. Only a published archive's name and size make it `esa-ad`."""
        if self.mission.simulated:
            return "simulated"
        return "esa-ad" if has_published_size(self.location.archive, self.mission.size) else "custom"

    @cached_property
    def test_rows(self) -> slice:
        grid, split = self.grids.grid, self.split
        stop = grid.rows if split.test_end is None else min(grid.row_until(split.test_end) + 1, grid.rows)
        if not 0 < grid.row_from(split.test_start) < stop or split.training_end < grid.start:
            what = f"The series '{self._config['part_of']['series']}'" if self._config.get("part_of") else "The mission"
            raise EsabenchError(
                f"{what} runs from {iso(grid.start)} to {iso(grid.end)}, so scoring from {iso(split.test_start)} "
                f"leaves no training or no test rows; set mission.{self._config['split']}_start between them."
            )
        return slice(grid.row_from(split.test_start), stop)

    @cached_property
    def training_rows(self) -> slice:
        return slice(0, min(self.grids.grid.row_until(self.split.training_end), self.test_rows.start) + 1)

    @property
    def test_grid(self) -> Grid:
        return self.grids.grid.part(self.test_rows)

    @cached_property
    def train(self) -> Telemetry:
        codes = {name: column.codes[self.training_rows] for name, column in self.grids.columns.items()}
        return self._telemetry(self.training_rows, codes, self.catalog.labels, self.split.validation_start)

    @cached_property
    def test(self) -> Telemetry:
        return self._telemetry(self.test_rows, None, self.catalog.labels, self.split.validation_start)

    def load_telemetry(self) -> tuple[Telemetry, Telemetry]:
        """Return the training and the test telemetry, and record the time and memory that it took in `costs`."""
        with measured() as cost:
            self.costs["resample"] = cost
            return self.train, self.test

    def test_codes(self, channel: str) -> np.ndarray:
        """Return a channel's label codes on the test rows. They are for the evaluation, and never for a detector."""
        return self.grids.columns[channel].codes[self.test_rows]

    def as_known_after(self, rows: slice) -> Telemetry:
        """Return some rows of the whole grid as training telemetry, with the labels known before the next row.

        An anomaly or a rare event of the test span is labelled only once its last label row has ended. Otherwise a
        refit would be told of the very event that it is to find.
        """
        grid, labels = self.grids.grid.part(rows), self.catalog.labels
        starts, ends = labels["start"], labels.groupby("event")["end"].transform("max")
        is_under_way = (starts > self.split.training_end) & (starts <= grid.end) & (ends >= grid.end + grid.period)
        is_hidden = is_under_way & labels["code"].isin([CODES[ANOMALY], CODES[RARE_EVENT]])
        known, codes = labels[~is_hidden], {name: column.codes[rows] for name, column in self.grids.columns.items()}
        for name in codes.keys() & set(labels["channel"][is_hidden]):
            samples = self.mission.reader.channel(name)
            sample_codes = label_codes(samples.times, known[known["channel"] == name])
            codes[name] = resample(samples, sample_codes, grid, self.resampling.causal)[1]
        return self._telemetry(rows, codes, known, validation_start=None)

    def _telemetry(
        self, rows: slice, codes: dict[str, np.ndarray] | None, labels: pd.DataFrame, validation_start: int | None
    ) -> Telemetry:
        """Return some rows as telemetry. Without `codes`, it has no labels at all."""
        grid, columns = self.grids.grid.part(rows), self.grids.columns
        known = None
        if codes is not None:
            known = labels[labels["start"].to_numpy() <= grid.end]
            known["end"] = np.minimum(known["end"].to_numpy(), grid.end)
        correct = partial(self.corrections.apply, settings=self.resampling)
        return Telemetry(
            grid,
            {name: column.values[rows] for name, column in columns.items()},
            self.targets,
            self.telecommands,
            codes,
            validation_start,
            partial(_raw_samples, self.mission.reader, correct, grid, known),
            self.mission.reader.executions,
        )


def _without_shared_row(split: Split, test_start: int) -> Split:
    """Return a split whose training and validation end before the first test row, which the official split shares."""
    test_end = None if split.test_end is None else min(split.test_end, test_start - 1)
    return replace(split, training_end=min(split.training_end, test_start - 1), test_end=test_end)


def _raw_samples(
    reader: SampleReader, correct: Callable[[str, Samples], Samples], grid: Grid, labels: pd.DataFrame | None, name: str
) -> Samples:
    """Return a channel's samples over a part of the grid. `labels` are only those of that part."""
    inside = samples_over(correct(name, reader.channel(name)), grid)
    codes = None if labels is None else label_codes(inside.times, labels[labels["channel"] == name])
    return Samples(inside.times.copy(), inside.values.copy(), codes)
