"""Reading, finding and writing stored runs. Each run is one folder."""

import glob
import json
import pickle
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from pyarrow import ArrowInvalid

from esabench.console import warn
from esabench.data.alarms import Alarms
from esabench.errors import require
from esabench.files import read_json, slug, write_json
from esabench.identity.keys import Code
from esabench.store.migrate import upgrade_record
from esabench.store.owned import SealedFolder
from esabench.store.record import FORMAT, RunRecord
from esabench.store.sealing import checksums, is_intact, read_sealed, sealed

RECORD = "run.json"
SOURCE, MODEL = "source", "model"  # The folders of a run's plug-ins, and of its kept detector.
_ASKED = "asked.json"  # The one file of a run that changes, and so is outside its checksums.
_ASKED_FORMAT = 1
_READ_ON_OPENING = ("metrics.json", "config.yaml")


@dataclass(frozen=True)
class Request:
    """The last time that a job computed or reused a run."""

    time: str
    """ISO 8601, UTC."""
    code: Code | None
    """The detector's code. None if the run recorded none, and has not been asked for again since."""


@dataclass(frozen=True, eq=False)
class StoredRun:
    folder: Path
    record: RunRecord
    """The content of run.json."""

    @property
    def ok(self) -> bool:
        """Whether the run finished."""
        return self.record.status == "ok"

    @property
    def detector(self) -> str:
        """The detector's name."""
        return self.record.detector

    @cached_property
    def results(self) -> Path:
        """The results folder that holds it."""
        return self.folder.absolute().parent.parent.parent.parent

    @property
    def keeps_model(self) -> bool:
        """Whether the run holds its fitted detector."""
        return any(name.startswith(f"{MODEL}/") for name in self.record.files)

    @property
    def warnings(self) -> list[str]:
        """The warnings that were raised while it was computed."""
        return list(self.record.warnings)

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        """The bytes of metrics.json and config.yaml. `open_run` reads them, as the run may be replaced later."""
        return {name: (self.folder / name).read_bytes() for name in _READ_ON_OPENING if name in self.record.files}

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The content of metrics.json. Empty for a run that failed."""
        return dict(json.loads(self._contents["metrics.json"])) if self.ok else {}

    @cached_property
    def config(self) -> dict[str, Any]:
        """Every setting, as in config.yaml."""
        text = self._contents["config.yaml"]
        # Runs share most top-level keys, and YAML is slow to parse. An anchor, as in &id001, may join two of them.
        sections = [text] if b"&id0" in text else re.split(rb"\n(?=\w)", text)
        return {key: value for section in sections for key, value in pickle.loads(_parsed(section)).items()}

    def alarms(self) -> Alarms:
        """Return its alarms as intervals by channel. `table("alarms")` has them as a DataFrame."""
        return Alarms.load(self.folder / "alarms.parquet")

    def table(self, name: str, **equal: str) -> pd.DataFrame:
        """Return one of its Parquet tables, or the rows of it in which some columns have the given values."""
        filters = [(column, "==", value) for column, value in equal.items()]
        return pd.read_parquet(self.folder / f"{name}.parquet", filters=filters or None)


@lru_cache(maxsize=1024)
def _parsed(section: bytes) -> bytes:
    """Return a YAML mapping as a pickle, from which each run quickly gets a copy of its own."""
    return pickle.dumps(yaml.load(section, yaml.CSafeLoader))


def last_request(run: StoredRun) -> Request:
    """Return when a run was last asked for, and with which code."""
    asked = read_sealed(run.folder / _ASKED, _ASKED_FORMAT) or {}
    code = run.record.code or asked.get("code")
    if code is not None:
        code = code | run.record.late_code
    return Request(str(asked.get("time", run.record.finished)), code)


def note_request(run: StoredRun, code: Code) -> StoredRun:
    """Record that a stored run was asked for again, and return it. Rankings show the run last asked for."""
    asked: dict[str, Any] = {"time": now()}
    if run.record.code is None:
        asked["code"] = code
    with suppress(PermissionError):  # Someone else's results may still be read.
        write_json(run.folder / _ASKED, sealed(asked, _ASKED_FORMAT))
    return run


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def seal(folder: Path, config: dict[str, Any], record: RunRecord) -> None:
    """Complete a run's folder: write config.yaml, and then run.json with the checksums of all other files."""
    text = yaml.dump(config, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
    (folder / "config.yaml").write_text(text, "utf-8")
    write_json(folder / RECORD, sealed(record.to_json() | {"files": checksums(folder)}, FORMAT))


def run_folder(folder: Path) -> SealedFolder:
    """Return a run's folder as an object that can replace or delete the run, and spares the user's files."""
    return SealedFolder(folder, RECORD, [_ASKED], keeps_edited=True)


def open_run(folder: Path) -> StoredRun | None:
    """Return the run in a folder, or None if there is none, or a damaged one."""
    if not folder.exists():
        return None
    run = _read_and_verify(folder)
    if run is None:  # Another process may be replacing it, or have been killed while it did.
        with run_folder(folder.absolute()).reading():
            run = _read_and_verify(folder)
    if run is None and (folder / RECORD).exists():
        warn(f"The run {folder} is damaged and is left out; running its job replaces it.", of_run=False)
    return run


def _read_unchecked(folder: Path) -> StoredRun | None:
    stored = read_sealed(folder / RECORD, FORMAT)
    return StoredRun(folder, RunRecord.from_json(upgrade_record(stored, folder))) if stored else None


def _read_and_verify(folder: Path) -> StoredRun | None:
    try:
        run = _read_unchecked(folder)
        if run is None:
            return None
        files = run.record.files
        read = {name: [len(content), zlib.crc32(content)] for name, content in run._contents.items()}
    except (OSError, ArrowInvalid, yaml.YAMLError):
        return None
    others = {name: sums for name, sums in files.items() if name not in read}
    return run if all(files[name] == sums for name, sums in read.items()) and is_intact(folder, others) else None


def all_runs(results: Path) -> list[StoredRun]:
    """Return every undamaged run in a results folder, failed ones too."""
    folders = [record.parent for record in sorted(results.glob(f"*/*/*/[!.]*/{RECORD}"))]
    return [run for run in map(open_run, folders) if run]


def stored_runs(results: Path) -> list[StoredRun]:
    """Return every undamaged run in a results folder, and raise if there is none."""
    runs = all_runs(results)
    require(runs, f"{results} holds no run; make some with `esabench benchmark`, or set paths.results.")
    return runs


def runs_beside(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """Return the other stored runs of these runs' detectors, on the same missions, phases and channel sets."""
    given = {run.folder: run.detector for run in runs}
    places = {(folder.parent, f"{slug(detector)}-*") for folder, detector in given.items()}
    folders = {folder for parent, pattern in places for folder in parent.glob(pattern)}
    return [run for run in map(open_run, sorted(folders - set(given))) if run]


def runs_with_key(parent: Path, name: str, key: str) -> list[StoredRun]:
    """Return the runs with a key. The most recently requested comes first.

    There are several if something outside the key has changed, such as a data file that the plug-in reads.
    """
    runs = [open_run(folder) for folder in parent.glob(f"{glob.escape(name)}-{key[:6]}*")]
    own = [run for run in runs if run and run.record.key == key]
    return sorted(own, key=lambda run: last_request(run).time, reverse=True)


def latest_run_of(parent: Path, name: str, detector: str) -> StoredRun | None:
    """Return the detector's run under `parent` that was asked for last. Its files are not checked for damage."""
    runs = []
    for folder in parent.glob(f"{glob.escape(name)}-*"):
        with suppress(OSError, ArrowInvalid, yaml.YAMLError):
            run = _read_unchecked(folder)
            if run and run.detector == detector:
                runs.append(run)
    return max(runs, key=lambda run: last_request(run).time, default=None)


def folder_for(parent: Path, name: str, key: str) -> Path:
    """Return a job's folder: NAME- and six digits of its key, or the whole key if another run has those six."""
    short = parent / f"{name}-{key[:6]}"
    with suppress(OSError, ValueError, KeyError, TypeError):
        if read_json(short / RECORD)["key"] != key:
            return parent / f"{name}-{key}"
    return short
