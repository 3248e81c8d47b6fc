"""What a collection's reader is given, and what it returns."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from esabench.console import note
from esabench.data.formats.containers import refusing
from esabench.data.formats.reading import AS_IT_COMES
from esabench.errors import listing, require
from esabench.intervals import Intervals


class Files:
    """The files in and below a folder, or in a zip. Hidden ones are left out."""

    def __init__(self, path: Path) -> None:
        require(path.exists(), f"{path} does not exist; check collection.path.")
        require(
            path.is_dir() or zipfile.is_zipfile(path), f"{path} is neither a folder nor a zip; check collection.path."
        )
        self.path = path
        self.reading = AS_IT_COMES
        """The user's keys for reading the files, such as mission.label_column."""

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self.path)

    @cached_property
    def names(self) -> list[str]:
        """Paths from the top, with forward slashes, in sorted order."""
        if self.path.is_dir():
            found = [file.relative_to(self.path).as_posix() for file in self.path.rglob("*") if file.is_file()]
        else:
            found = [info.filename for info in self._zip.infolist() if not info.is_dir()]
        return sorted(name for name in found if "/." not in f"/{name}" and not name.startswith("__MACOSX/"))

    def find(self, ending: str) -> str:
        """Return the name of the only file whose path has this `ending`, at any depth."""
        found = [name for name in self.names if f"/{name}".endswith(f"/{ending}")]
        require(found, f"{self.path} holds no {ending}; give the publisher's folder or zip as collection.path.")
        require(len(found) == 1, f"{self.path} holds {listing(found, 3)}; give the folder of just one of them.")
        return found[0]

    def present(self, series: Mapping[str, Sequence[str]]) -> list[str]:
        """Return the series that have all their files. `series` maps each name to the endings of its files' paths."""
        paths = "".join(f"/{name}\n" for name in self.names)
        found = [name for name, endings in series.items() if all(f"/{ending}\n" in paths for ending in endings)]
        absent = [name for name in series if name not in found]
        if found and absent:
            note(f"Left out, as {self.path} lacks their files: {len(absent)} listed series ({listing(absent, 3)}).")
        return found

    def open(self, name: str) -> io.BytesIO:
        if self.path.is_dir():
            return io.BytesIO((self.path / name).read_bytes())
        with refusing(f"{self.path} is damaged", "download it again", zipfile.BadZipFile):
            return io.BytesIO(self._zip.read(name))

    def csv(self, name: str, columns: Sequence[str], **options: Any) -> pd.DataFrame:
        """Return a table that must have these columns. The options go to `pandas.read_csv`."""
        table = pd.read_csv(self.open(name), encoding="utf-8-sig", **options)
        for column in columns:
            require(column in table, f"{self.path}/{name} has no column '{column}'; use the publisher's own file.")
        return table

    def stamp(self) -> list[tuple[str, int, int]]:
        """Return each file's path, size and change time. These change whenever a file does, and sometimes without."""
        files = [self.path / name for name in self.names] if self.path.is_dir() else [self.path]
        return [(str(file), file.stat().st_size, file.stat().st_ctime_ns) for file in files]


@dataclass(frozen=True, eq=False)
class Series:
    """One series of a collection, as a `Reader` returns it.

    Parameters
    ----------
    values
        A column for each channel. Unless its index holds times, the rows are taken to be evenly spaced.
    training_rows
        How many of the first rows are for training. The rest are the test set.
    events
        The first and the last row of each anomaly, counted from 0.
    targets
        The channels to watch, on all of which each event is labelled. None means every channel.
    group
        A part of the collection that the leaderboard also shows by itself.

    Examples
    --------
    >>> esabench.Series(pd.DataFrame({"volt": np.arange(900.0)}), training_rows=500, events=[(700, 720)])
    """

    values: pd.DataFrame
    training_rows: int
    events: Sequence[tuple[int, int]]
    targets: Sequence[str] | None = None
    group: str = ""


@dataclass(frozen=True)
class StoredMission:
    """A series that is already stored as a mission: a folder, a zip or a single file."""

    path: Path
    training_share: float
    """The share of its samples to train on, unless mission.test_start is set."""
    group: str = ""


def events_in(labels: pd.Series) -> list[tuple[int, int]]:
    """Return the first and the last row of each run of non-zero labels."""
    runs = Intervals.from_flags(np.nan_to_num(labels.to_numpy(float)) != 0)
    return list(zip(runs.starts.tolist(), (runs.ends - 1).tolist()))
