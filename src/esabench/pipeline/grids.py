"""The resampling stage: a mission's columns on its grid, each cached as a memory-mapped Arrow file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from esabench.config.settings import Resampling
from esabench.console import progress, warn
from esabench.data.mission.mission import Mission
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid, differenced, impulses, label_codes, resample, samples_in
from esabench.errors import require
from esabench.files import digest, read_json, slug, write_json
from esabench.store.cache import Store
from esabench.threads import thread_map

VERSION = 1
BYTES_PER_ROW = 5

MOST_READERS = 4  # Each holds a whole channel, about 0.6 GB on Mission1.
_MOST_SAMPLES_KEPT = 64_000_000


@dataclass(frozen=True, eq=False)
class Column:
    values: np.ndarray
    codes: np.ndarray
    profile: dict[str, Any]
    """What only the raw samples show. For each of the channel's label rows, in order: `samples`, how many it
    holds, and `leaves_range`, whether one lies outside the channel's nominal range. Also the reader's `notes`."""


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
                digest(VERSION, self._mission.fingerprint),
                lambda folder: write_json(folder / "extent.json", self._survey()),
                lambda folder: read_json(folder / "extent.json"),
            )
            start, end = first if start is None else start, last if end is None else end
        return Grid.covering(start, end, self._settings.period)

    def _survey(self) -> tuple[int, int]:
        """The first and last sample of any channel: the grid must not depend on which ones a run selects."""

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
        return [name for name in self._wanted if not self._store.has("grids", self._entry_name(name))]

    def _entry_name(self, name: str) -> str:
        settings = replace(self._settings, monotonic=(name,) if name in self._settings.monotonic else ())
        return f"{slug(name)}-{digest(VERSION, self._mission.fingerprint, settings, name)}"

    @cached_property
    def columns(self) -> dict[str, Column]:
        grid, columns = self.grid, {}

        def column(name: str) -> Column:
            return self._store.get("grids", self._entry_name(name), lambda f: self._build(name, grid, f), _read)

        with progress("Resampling", len(self._wanted)) as task:
            for name, result in zip(self._wanted, thread_map(column, self._wanted, MOST_READERS)):
                columns[name] = result
                for remark in result.profile["notes"]:
                    warn(remark)
                task.advance()
        self._kept.clear()
        return columns

    def _build(self, name: str, grid: Grid, folder: Path) -> None:
        profile: dict[str, Any] = {"notes": []}
        if name in self._mission.catalog.telecommands:
            values, codes = (
                impulses(self._mission.reader.executions(name), grid),
                np.zeros(grid.rows, np.uint8),
            )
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
        write_json(folder / "profile.json", profile)


def _profile(samples: Samples, codes: np.ndarray, firsts: np.ndarray, stops: np.ndarray) -> dict[str, Any]:
    nominal = codes == 0
    low = samples.values.min(initial=np.inf, where=nominal)
    high = samples.values.max(initial=-np.inf, where=nominal)
    rows = [samples.values[first:stop] for first, stop in zip(firsts, stops)]
    return {
        "notes": samples.notes,
        "samples": [len(row) for row in rows],
        "leaves_range": [bool(len(row) and (row.min() < low or row.max() > high)) for row in rows],
    }


def _read(folder: Path) -> Column:
    with pa.memory_map(str(folder / "column.arrow")) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
    return Column(batch["value"].to_numpy(), batch["code"].to_numpy(), read_json(folder / "profile.json"))
