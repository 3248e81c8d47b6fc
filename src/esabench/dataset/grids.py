"""The resampling stage: a mission's columns on its grid, each cached as a memory-mapped Arrow file."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from esabench.config.settings import Resampling
from esabench.console import warn_again
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid, impulses, label_codes, resample, samples_in
from esabench.dataset.corrections import Corrections
from esabench.dataset.survey import Surveyor
from esabench.errors import require
from esabench.files import read_json, write_json_in_place
from esabench.identity.keys import column_name, corrected_fingerprint

BYTES_PER_ROW = 5


@dataclass(frozen=True)
class SampleProfile:
    """Facts about a channel's raw samples that its resampled column no longer shows."""

    notes: list[str] = field(default_factory=list)
    """Warnings about the samples that the reader left out."""
    samples: list[int] = field(default_factory=list)
    """For each of the channel's label rows, how many samples it holds."""
    leaves_range: list[bool] = field(default_factory=list)
    """For each label row, whether a sample lies outside the channel's nominal range."""


@dataclass(frozen=True, eq=False)
class GridColumn:
    values: np.ndarray
    codes: np.ndarray
    profile: SampleProfile


class Grids:
    """The grid, and on it the columns that the `surveyor` wants."""

    def __init__(self, surveyor: Surveyor, settings: Resampling, corrections: Corrections) -> None:
        self._surveyor, self._settings, self._corrections = surveyor, settings, corrections
        self._mission, self._store, self._wanted = surveyor.mission, surveyor.store, surveyor.wanted

    @cached_property
    def grid(self) -> Grid:
        start = self._surveyor.survey.first if self._settings.start is None else self._settings.start
        end = self._surveyor.survey.last if self._settings.end is None else self._settings.end
        return Grid.covering(start, end, self._settings.period)

    def missing(self) -> list[str]:
        """Return the wanted columns that are not in the cache."""
        return [name for name in self._wanted if not self._store.has("grids", self._entry_name(name))]

    def _entry_name(self, name: str) -> str:
        own = {channel: change for channel, change in self._corrections.by_channel.items() if channel == name}
        return column_name(corrected_fingerprint(self._mission.fingerprint, own), self._settings, name)

    @cached_property
    def columns(self) -> dict[str, GridColumn]:
        grid = self.grid

        def column(name: str) -> GridColumn:
            return self._store.get("grids", self._entry_name(name), lambda f: self._build(name, grid, f), _read)

        columns = self._surveyor.map_channels("Resampling", column, self._wanted)
        warn_again(remark for own in columns.values() for remark in own.profile.notes)
        self._surveyor.forget_samples()
        return columns

    def _build(self, name: str, grid: Grid, folder: Path) -> None:
        profile = SampleProfile()
        if name in self._mission.catalog.telecommands:
            values = impulses(self._mission.reader.executions(name), grid)
            codes = np.zeros(grid.rows, np.uint8)
        else:
            samples = self._surveyor.samples(name)
            require(len(samples.times), f"The channel '{name}' has no samples; leave it out with channels=[...].")
            samples = self._corrections.apply(name, samples, self._settings)
            labels = self._mission.catalog.labels_on(name)
            raw_codes = label_codes(samples.times, labels)
            values, codes = resample(samples, raw_codes, grid, self._settings.causal)
            profile = _profile(samples, raw_codes, *samples_in(samples.times, labels))
        batch = pa.record_batch({"value": values, "code": codes})
        with (folder / "column.arrow").open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write(batch)
        write_json_in_place(folder / "profile.json", asdict(profile))


def _profile(samples: Samples, codes: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> SampleProfile:
    nominal = codes == 0
    low = samples.values.min(initial=np.inf, where=nominal)
    high = samples.values.max(initial=-np.inf, where=nominal)
    rows = [samples.values[first:stop] for first, stop in zip(firsts, stops)]
    leaves_range = [len(row) > 0 and bool(row.min() < low or row.max() > high) for row in rows]
    return SampleProfile(list(samples.notes), [len(row) for row in rows], leaves_range)


def _read(folder: Path) -> GridColumn:
    with pa.memory_map(str(folder / "column.arrow")) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    profile = SampleProfile(**read_json(folder / "profile.json"))
    return GridColumn(batch["value"].to_numpy(), batch["code"].to_numpy(), profile)
