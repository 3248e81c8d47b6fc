"""Computing a run again from its folder alone, and saying what differs."""

import math
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from esabench.config.components import parameters_of
from esabench.config.composing import Config
from esabench.config.importing import importing_first_from
from esabench.config.settings import Location
from esabench.errors import require
from esabench.metrics.ratios import Metrics
from esabench.pipeline.job import ROLES, Job
from esabench.pipeline.missions import obtain
from esabench.pipeline.run_job import find_or_run
from esabench.store.identity import differences
from esabench.store.runs import SOURCE, Run
from esabench.workbench.recall import same_alarms
from esabench.workbench.settings import require_its_data

TOLERANCE = 1e-6
RERUNS = "reruns"  # Inside the results, but apart from the runs that are ranked.


@dataclass(frozen=True)
class Difference:
    what: str
    then: object
    now: object


@dataclass(frozen=True, eq=False)
class Rerun:
    run: Run
    """The new one."""
    compared: int
    """How many metrics both have."""
    numbers: list[Difference]
    circumstances: list[Difference]
    """In data, code, versions and device."""


def rerun(run: Run, config: Config) -> Rerun:
    """Compute a run again with its own copy of the plug-ins. No cache is read, and none is changed."""
    require(
        "model" in config["detector"],
        f"The run {run.folder} holds alarms that were made elsewhere; it has no detector.",
    )
    require_its_data(config)
    location, mission = Location.of(config), config["mission"]
    if location.archive:
        mission = mission | {"path": str(obtain(location))}
    location.data_folder.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix=".rerun-", dir=location.data_folder) as cache,
        importing_first_from(run.folder / SOURCE),
    ):
        paths = {"data": cache, "results": str(Path(config["paths"]["results"], RERUNS))}
        detector = config["detector"] | {role: _buildable(config["detector"][role], run) for role in ROLES}
        changes = {"mission": mission, "paths": paths, "detector": detector, "force": True}
        seed = run.record["seed"] if config["seed"] is None else config["seed"]
        again = find_or_run(Job(config | changes | {"seed": seed}))

    shared = [name for name in run.metrics if name in again.metrics]
    numbers = [
        Difference(name, run.metrics[name], again.metrics[name])
        for name in shared
        if _differ(run.metrics, again.metrics, name)
    ]
    if not same_alarms(run.alarms(), again.alarms()):
        numbers.insert(
            0, Difference("alarms' times", f"{len(run.alarms()):,} alarms", f"{len(again.alarms()):,} alarms")
        )
    return Rerun(again, len(shared), numbers, _circumstances(run, again))


def _buildable(settings: Any, run: Run) -> Any:
    """Return a component's settings with each object as a `_target_`, and each program as the run's copy of it."""
    if isinstance(settings, list):
        return [_buildable(item, run) for item in settings]
    if not isinstance(settings, dict):
        return settings
    built = {key: _buildable(value, run) for key, value in settings.items()}
    if "_target_" in built and isinstance(built.get("command"), list):
        copies = {file.name: str(file.absolute()) for file in (run.folder / SOURCE).glob("*") if file.is_file()}
        built["command"] = [copies.get(Path(str(word)).name, word) for word in built["command"]]
    if "object" in built and "_target_" not in built:
        target = str(built.pop("object"))
        require(
            not target.startswith("__main__.") and "<" not in target,
            f"The run {run.folder} was of {target}, which lies in no module; to rerun one, put its class in a file.",
        )
        taken = parameters_of({"_target_": target})  # It may be described by all of its attributes.
        return {"_target_": target} | {key: value for key, value in built.items() if key in taken and key != "device"}
    return built


def _differ(then: Metrics, now: Metrics, name: str) -> bool:
    one, other = then[name], now[name]
    if one is None or other is None:
        return one is not other
    return not math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _circumstances(run: Run, again: Run) -> list[Difference]:
    def of(each: Run) -> dict[str, str]:
        record = each.record
        found = record.get("code", {}) | record.get("metric_code", {}) | record["versions"]
        return dict(found | {"the data": record["fingerprint"], "device": record.get("device", "")})

    then, now = of(run), of(again)
    return [Difference(name, then[name], now[name]) for name in differences(then, now)]
