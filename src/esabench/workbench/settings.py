"""Finding a stored run, and its settings as they apply on this machine."""

from collections.abc import Sequence
from pathlib import Path

from esabench.config import components
from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of
from esabench.console import warn
from esabench.errors import EsabenchError, require, require_known
from esabench.store.runs import RECORD, StoredRun, open_run
from esabench.store.trust import Trust

LOCAL_KEYS = ("mission.path", "mission.trust_pickles", "paths.data", "paths.results", "device")
"""What may differ from one machine to the next, and leaves the result as it is."""


def finished_run(folder: Path) -> StoredRun:
    require(
        (folder / RECORD).is_file(),
        f"{folder} is not a run's folder, since it has no {RECORD}; `esabench runs` lists them.",
    )
    run = open_run(folder)
    if run is None:
        raise EsabenchError(f"The run {folder} is damaged; copy it again, or run its job again.")
    require(run.ok, f"The run {folder} ended as {run.record.status}, and has no result: {run.record.error}")
    for warning in run.warnings:
        warn(f"The run {folder.name}: {warning}", of_run=False)
    return run


def local_config(run: StoredRun, configs: Configs, overrides: Sequence[str]) -> Config:
    """Return the run's config, with overrides of LOCAL_KEYS. A missing data folder becomes the local one."""
    for text in overrides:
        require_known("key for a stored run", key_of(text), LOCAL_KEYS)
    given, here = {key_of(text) for text in overrides}, configs.resolve("run", overrides)
    mission, data = dict(run.config["mission"]), run.config["paths"]["data"]
    mission["trust_pickles"] = here["mission"]["trust_pickles"]  # Never taken from the run's folder.
    if "mission.path" in given:
        mission["path"] = here["mission"]["path"]
    if "paths.data" in given or not Path(data).is_dir():
        data = here["paths"]["data"]
    local = {"mission": mission, "paths": here["paths"] | {"data": data}, "device": here["device"]}
    return here | run.config | local | {"force": False, "keep_model": False, "timeout": None}


def require_its_data(config: Config) -> None:
    path = config["mission"]["path"]
    require(not path or Path(path).exists(), f"The run's data, {path}, is not here; give its place as mission.path=.")


def require_importable(run: StoredRun, config: Config, trusted: bool) -> None:
    """Refuse a config that would run anything but harmless classes and the user's own, unchanged ones."""
    for part in components.components_in([config["detector"], config["metrics"]]):
        locate_if_trusted(run, str(part["_target_"]), trusted)


def locate_if_trusted(run: StoredRun, target: str, trusted: bool) -> None:
    """Import the module of a class that a run names, or refuse it."""
    # If the run recorded no code, its key tells later whether a plug-in is the same.
    code = run.record.code | run.record.metric_code if run.record.code is not None else None
    module, _, name = target.rpartition(".")
    Trust(run.folder, code, trusted).locate(module, name)
