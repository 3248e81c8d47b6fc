"""Runs as they are stored: a readable folder each."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from esabench.console import warn
from esabench.data.alarms import Alarms
from esabench.errors import require
from esabench.files import read_json, write_json
from esabench.store.cache import checksums, is_intact
from esabench.store.records import read_sealed, sealed

FORMAT = 1
RECORD = "run.json"


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    record: dict[str, Any]
    """The content of run.json."""

    @property
    def ok(self) -> bool:
        return bool(self.record["status"] == "ok")

    @property
    def detector(self) -> str:
        return str(self.record["detector"])

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Empty for a run that failed."""
        return dict(read_json(self.folder / "metrics.json")) if self.ok else {}

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(yaml.load((self.folder / "config.yaml").read_bytes(), yaml.CSafeLoader))

    def alarms(self) -> Alarms:
        return Alarms.load(self.folder / "alarms.parquet")

    def table(self, name: str, **equal: str) -> pd.DataFrame:
        """One of its Parquet tables, or the rows of it in which some columns have the given values."""
        filters = [(column, "==", value) for column, value in equal.items()]
        return pd.read_parquet(self.folder / f"{name}.parquet", filters=filters or None)


def seal(folder: Path, config: dict[str, Any], record: dict[str, Any]) -> None:
    """Complete a run's folder with its config and its record, which vouches for itself and every other file."""
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), "utf-8")
    write_json(folder / RECORD, sealed(record | {"files": checksums(folder)}, FORMAT))


def open_run(folder: Path) -> Run | None:
    """None if there is no run there, or a damaged one."""
    if not folder.exists():
        return None
    record = read_sealed(folder / RECORD, FORMAT)
    if record and is_intact(folder, record["files"]):
        return Run(folder, record)
    warn(f"The run {folder} is damaged and is left out; running its job replaces it.")
    return None


def open_finished(folder: Path) -> Run | None:
    run = open_run(folder)
    return run if run and run.ok else None


def all_runs(results: Path) -> list[Run]:
    folders = [record.parent for record in sorted(results.glob(f"*/*/*/[!.]*/{RECORD}"))]
    return [run for run in map(open_run, folders) if run]


def stored_runs(results: Path) -> list[Run]:
    runs = all_runs(results)
    require(runs, f"{results} holds no run; make some with `esabench benchmark`, or set paths.results.")
    return runs


def folder_for(parent: Path, name: str, key: str) -> Path:
    """The name takes the key's first six digits, or all of them where another run has those."""
    short = parent / f"{name}-{key[:6]}"
    with suppress(OSError, ValueError, KeyError, TypeError):
        if read_json(short / RECORD)["key"] != key:
            return parent / f"{name}-{key}"
    return short
