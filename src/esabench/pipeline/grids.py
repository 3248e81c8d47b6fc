"""The resampling stage: a mission's columns on its grid, each cached as a memory-mapped Arrow file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from esabench.config.settings import Resampling
from esabench.console import progress, warn
from esabench.data.mission.mission import Mission
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid, differenced, impulses, label_codes, resample, samples_in
from esabench.errors import require
from esabench.files import read_json, write_json
from esabench.store.cache import Store
from esabench.store.identity import column_name, extent_key
from esabench.threads import thread_map

BYTES_PER_ROW = 5

MOST_READERS = 4  # Each holds a whole channel, about 0.6 GB on Mission1.
_MOST_SAMPLES_KEPT = 64_000_000


@dataclass(frozen=True)
class Profile:
    """What only a channel's raw samples show."""

    notes: list[str] = field(default_factory=list)
    """What was left out on reading."""
    samples: list[int] = field(default_factory=list)
    """For each of the channel's label rows, how many samples it holds."""
    leaves_range: list[bool] = field(default_factory=list)
    """For each label row, whether a sample lies outside the channel's nominal range."""


@dataclass(frozen=True, eq=False)
class Column:
    values: np.ndarray
    codes: np.ndarray
    profile: Profile


class Grids:
    def __init__(self, mission: Mission, settings: Resampling, store: Store, wanted: Sequence[str]) -> None:
        self._mission, self._settings, self._store, self._wanted = mission, settings, store, wanted
        self._kept: dict[str, Samples] = {}

    @cached_property
    def grid(self) -> Grid:
        start, end = self._settings.start, self._settings.end
        if start is None or end is None:
            first, last = self._store.get(
                "extents",
                extent_key(self._mission.fingerprint),
                lambda folder: write_json(folder / "extent.json", self._survey()),
                lambda folder: read_json(folder / "extent.json"),
            )
            start = first if start is None else start
            end = last if end is None else end
        return Grid.covering(start, end, self._settings.period)

    def _survey(self) -> tuple[int, int]:
        """Return the first and last instant of any channel: the grid must not depend on which ones a run selects."""

        def extent(name: str) -> list[int]:
            samples = self._mission.reader.channel(name)
            kept = sum(len(kept.times) for kept in list(self._kept.values()))
            if name in self._wanted and kept < _MOST_SAMPLES_KEPT:
                self._kept[name] = samples
            return [*samples.times[:1].tolist(), *samples.times[-1:].tolist()]

        names, instants = self._mission.catalog.channels.index, []
        with progress("Finding the mission's span", len(names)) as task:
            for ends in thread_map(extent, names, MOST_READERS):
                instants += ends
                task.advance()
        require(instants, f"No channel of {self._mission.source.path} has a sample; check its telemetry files.")
        return min(instants), max(instants)

    def missing(self) -> list[str]:
        """Return the wanted columns that are not in the cache."""
        return [name for name in self._wanted if not self._store.has("grids", self._entry_name(name))]

    def _entry_name(self, name: str) -> str:
        return column_name(self._mission.fingerprint, self._settings, name)

    @cached_property
    def columns(self) -> dict[str, Column]:
        grid, columns = self.grid, {}

        def column(name: str) -> Column:
            return self._store.get("grids", self._entry_name(name), lambda f: self._build(name, grid, f), _read)

        with progress("Resampling", len(self._wanted)) as task:
            for name, result in zip(self._wanted, thread_map(column, self._wanted, MOST_READERS)):
                columns[name] = result
                for remark in result.profile.notes:
                    warn(remark)
                task.advance()
        self._kept.clear()
        return columns

    def _build(self, name: str, grid: Grid, folder: Path) -> None:
        profile = Profile()
        if name in self._mission.catalog.telecommands:
            values = impulses(self._mission.reader.executions(name), grid)
            codes = np.zeros(grid.rows, np.uint8)
        else:
            samples = self._kept.pop(name, None) or self._mission.reader.channel(name)
            require(len(samples.times), f"The channel '{name}' has no samples; leave it out with channels=[...].")
            if name in self._settings.monotonic:
                samples = differenced(samples, self._settings.causal)
            labels = self._mission.catalog.labels_on(name)
            raw_codes = label_codes(samples.times, labels)
            values, codes = resample(samples, raw_codes, grid, self._settings.causal)
            profile = _profile(samples, raw_codes, *samples_in(samples.times, labels))
        batch = pa.record_batch({"value": values, "code": codes})
        with (folder / "column.arrow").open("wb") as file, pa.ipc.new_file(file, batch.schema) as writer:
            writer.write(batch)
        write_json(folder / "profile.json", asdict(profile))


def _profile(samples: Samples, codes: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> Profile:
    nominal = codes == 0
    low = samples.values.min(initial=np.inf, where=nominal)
    high = samples.values.max(initial=-np.inf, where=nominal)
    rows = [samples.values[first:stop] for first, stop in zip(firsts, stops)]
    leaves_range = [len(row) > 0 and bool(row.min() < low or row.max() > high) for row in rows]
    return Profile(list(samples.notes), [len(row) for row in rows], leaves_range)


def _read(folder: Path) -> Column:
    with pa.memory_map(str(folder / "column.arrow")) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    return Column(batch["value"].to_numpy(), batch["code"].to_numpy(), Profile(**read_json(folder / "profile.json")))
