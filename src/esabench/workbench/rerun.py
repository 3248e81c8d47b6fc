"""Computing a run again from its folder alone, and saying what differs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from esabench.config.components import build, parameters_of
from esabench.config.composing import Config
from esabench.config.settings import Location
from esabench.dataset.missions import obtain
from esabench.errors import listing, require
from esabench.identity.keys import differences
from esabench.identity.objects import SEED_NAMES, describe
from esabench.pipeline.job import ROLES, Job
from esabench.pipeline.run_job import find_or_run
from esabench.store.migrate import unrecorded_differences
from esabench.store.runs import SOURCE, StoredRun
from esabench.workbench.recompute import differing_sources, import_plug_ins, same_alarms
from esabench.workbench.settings import locate_if_trusted, require_importable, require_its_data

TOLERANCE = 1e-6
RERUNS = "reruns"  # Inside the results, but apart from the runs that are ranked.


class Discrepancy(NamedTuple):
    what: str
    then: object
    now: object


@dataclass(frozen=True, eq=False)
class Rerun:
    run: StoredRun
    """The new run."""
    compared: int
    """The number of metrics that both runs have."""
    numbers: list[Discrepancy]
    circumstances: list[Discrepancy]
    """The differences in data, code, versions and device."""


def rerun(run: StoredRun, config: Config, trusted: bool = False) -> Rerun:
    """Compute a run again. No cache is read, and none is changed.

    Unless it is `trusted`, only harmless classes run, and those plug-ins of the user's that equal the run's copies.
    """
    require(
        "model" in config["detector"],
        f"The run {run.folder} holds alarms that were made elsewhere; it has no detector.",
    )
    require_its_data(config)
    if not trusted:
        _require_no_trust_needed(run, config)
    location, mission = Location.of(config), config["mission"]
    if location.archive:
        mission = mission | {"path": str(obtain(location))}
    location.data_folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".rerun-", dir=location.data_folder) as cache, import_plug_ins(run, trusted):
        results = Path(config["paths"]["results"], RERUNS, datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f"))
        detector = config["detector"] | {role: _config_of(role, config["detector"][role], run) for role in ROLES}
        changes = {"mission": mission, "paths": {"data": cache, "results": str(results)}, "detector": detector}
        job = Job(config | changes)
        again = find_or_run(job)

    shared = {name: (then, again.metrics[name]) for name, then in run.metrics.items() if name in again.metrics}
    numbers = [Discrepancy(name, then, now) for name, (then, now) in shared.items() if _differ(then, now)]
    if not same_alarms(run.alarms(), again.alarms()):
        numbers.insert(0, Discrepancy("alarms' times", *(f"{len(each.alarms()):,} alarms" for each in (run, again))))
    unrecorded = unrecorded_differences(run.record, job.detector, job.store.has_training_labels())
    return Rerun(again, len(shared), numbers, _circumstances(run, again) + [Discrepancy(*each) for each in unrecorded])


def _require_no_trust_needed(run: StoredRun, config: Config) -> None:
    require_importable(run, config, trusted=False)
    for target in _classes_of_objects(config["detector"]):
        if _lies_in_a_module(target):
            locate_if_trusted(run, target, trusted=False)
    differing = differing_sources(run)
    require(
        not differing,
        f"The run {run.folder} has its own {listing(differing)}; name the folder of an equal copy with --config-dir, "
        "or add trust=true if you trust that run's code.",
    )


def _classes_of_objects(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict) and "object" in settings and "_target_" not in settings:
        yield str(settings["object"])
    if isinstance(settings, dict | list):
        for each in settings.values() if isinstance(settings, dict) else settings:
            yield from _classes_of_objects(each)


def _lies_in_a_module(target: str) -> bool:
    return not target.startswith("__main__.") and "<" not in target


def _config_of(role: str, settings: Any, run: StoredRun) -> Any:
    """Return the config of a model or threshold. For an object, refuse a config that builds a different one."""
    config = _buildable(settings, run)
    if "_target_" not in settings:
        again = describe(build(role, config, None, "cpu")).settings
        differing = [name for name in settings if name != "device" and again.get(name) != settings[name]]
        require(
            not differing,
            f"The run {run.folder} was of an object whose {listing(differing)} cannot be given to it again; "
            "keep each argument as an attribute of the same name, or run the detector from a config.",
        )
    return config


def _buildable(settings: Any, run: StoredRun) -> Any:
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
            _lies_in_a_module(target),
            f"The run {run.folder} was of {target}, which lies in no module; to rerun one, put its class in a file.",
        )
        taken = parameters_of({"_target_": target})  # It may be described by all of its attributes.
        if run.record.seed is not None:  # A run keeps the seed apart from the settings.
            built = dict.fromkeys(SEED_NAMES, run.record.seed) | built
        return {"_target_": target} | {key: value for key, value in built.items() if key in taken and key != "device"}
    return built


def _differ(then: float | None, now: float | None) -> bool:
    if then is None or now is None:
        return then is not now
    return not math.isclose(then, now, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _circumstances(run: StoredRun, again: StoredRun) -> list[Discrepancy]:
    def of(each: StoredRun) -> dict[str, str]:
        record = each.record
        found = (record.code or {}) | record.metric_code | record.late_code | record.versions
        return found | {"the data": record.fingerprint, "device": record.device or ""}

    then, now = of(run), of(again)
    return [Discrepancy(name, then[name], now[name]) for name in differences(then, now)]
