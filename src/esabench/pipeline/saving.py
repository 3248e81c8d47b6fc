"""Storing a job's run, finished or failed. The caller holds the lock of the job's folder."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from esabench.config.composing import Config
from esabench.console import warn
from esabench.data.formats.times import iso
from esabench.errors import EsabenchError, explanation, first_line, is_out_of_memory, listing
from esabench.files import write_json
from esabench.pipeline.detect import FittedDetector
from esabench.pipeline.evaluate import Assessment, truth_of
from esabench.pipeline.job import Job
from esabench.pipeline.keeping import keep
from esabench.pipeline.look_ahead import LookAhead
from esabench.pipeline.outputs import Detection, Scores
from esabench.pipeline.paper import departures
from esabench.pipeline.provenance import Provenance
from esabench.store import identity
from esabench.store.records import Record
from esabench.store.runs import MODEL, Run, delete_run, now, open_finished, open_run, replacing_run, runs_with_key, seal
from esabench.store.stages import OnDisk


@dataclass(frozen=True)
class Failure:
    status: str
    """failed, timeout or out_of_memory."""
    message: str


def describe_failure(error: BaseException) -> Failure:
    message = explanation(error) or f"{type(error).__name__}: {first_line(error)}"
    return Failure("out_of_memory" if is_out_of_memory(error) else "failed", message)


@dataclass(frozen=True, eq=False)
class Origins:
    """What lies behind a detector's alarms. Those that were made elsewhere have none of it."""

    provenance: Provenance
    fitted: FittedDetector
    scores: Scores


def save_run(
    job: Job,
    detection: Detection,
    assessment: Assessment,
    late_code: Mapping[str, str],
    origins: Origins | None = None,
    warnings: Sequence[str] = (),
) -> Run:
    """Return the stored run. `late_code` holds the files that the job loaded beyond those in its key."""
    folder = job.folder
    if not job.is_built_from_config:
        folder = _beside(folder, identity.output_key(detection.alarms, detection.scores)[:4])
    elif late_code:
        folder = _beside(folder, identity.late_key(late_code)[:4])
    record = _record(job, "ok") | _how_it_came_about(job, detection, assessment) | {"late_code": dict(late_code)}
    record["warnings"] = [*warnings, *_warn_if_always_on(job, record)]
    if origins:
        git = origins.provenance.git
        record |= {"git": asdict(git) if git else None, "scores": _where_scores_are(job, origins)}
    tables = dict(assessment.tables)
    if detection.fit and detection.fit.history:
        tables["history"] = pd.DataFrame(detection.fit.history)

    with replacing_run(folder) as temporary:
        detection.alarms.save(temporary / "alarms.parquet")
        write_json(temporary / "metrics.json", assessment.metrics)
        for name, table in tables.items():
            table.to_parquet(temporary / f"{name}.parquet", index=False)
        if origins:
            origins.provenance.write(temporary)
        if origins and origins.fitted.is_wanted:
            keep(job, origins.fitted, temporary / MODEL)
        seal(temporary, _portable(job), record)
    for run in runs_with_key(folder.parent, job.folder_name, job.key):
        if not run.ok:
            delete_run(run.folder)
    return _reopen(folder)


def _warn_if_always_on(job: Job, record: Record) -> list[str]:
    """Return the warning, if there is one. It is not printed for each series of a collection."""
    if not record.get("always_on") or job.is_chance:
        return []
    message = f"{job.name} flags every test row on {listing(record['always_on'])}; it is scored as it is."
    if not record["part_of"]:
        warn(message)
    return [message]


def _where_scores_are(job: Job, origins: Origins) -> Record:
    """Return the scores' cache entry and checksum. An object's scores are put there now, and no job ever uses them."""
    checksum, store = identity.scores_checksum(origins.scores.values), origins.fitted.store
    if isinstance(store, OnDisk):
        return {"entry": store.scores_entry, "checksum": checksum}
    name = f"{job.folder_name}-{job.key}-{checksum}"
    job.dataset.store.get("scores", name, origins.scores.save, read=lambda folder: None)
    return {"entry": name, "checksum": checksum}


def save_failure(job: Job, failure: Failure, trace: str | None = None, warnings: Sequence[str] = ()) -> Run:
    """Return the stored run of a job that failed. A finished run of the same job stays."""
    folder = _beside(job.folder, "failed") if open_finished(job.folder) else job.folder
    with replacing_run(folder) as temporary:
        events = len(truth_of(job.dataset, job.evaluation.events))  # A leaderboard counts them as missed.
        outcome = {"error": failure.message, "traceback": trace, "events_to_find": events, "warnings": list(warnings)}
        seal(temporary, _portable(job), _record(job, failure.status) | outcome)
    return _reopen(folder)


def _beside(folder: Path, ending: str) -> Path:
    return folder.with_name(f"{folder.name}-{ending}")


def _reopen(folder: Path) -> Run:
    run = open_run(folder)
    if run is None:
        raise EsabenchError(f"{folder} cannot be read back; check the disk.")
    return run


def _portable(job: Job) -> Config:
    """Return the job's config with absolute paths."""
    config = job.settled_config
    mission = config["mission"] | {"path": str(job.location.path) if job.location.path else None}
    paths = {"data": str(job.location.data_folder), "results": str(job.results)}
    return config | {"mission": mission, "paths": paths, "detector": job.detector}


def _record(job: Job, status: str) -> Record:
    data, grid = job.dataset, job.dataset.test_grid
    return {
        "status": status,
        "key": job.key,
        "detector": job.name,
        "chance": job.is_chance,
        **asdict(job.place),
        "split": job.config["split"],
        "events": job.evaluation.events,
        "seed": job.seed_in_effect,
        "origin": data.origin,
        "departures": departures(job) if data.origin == "esa-ad" else None,
        "fingerprint": data.mission.fingerprint,
        "span": [iso(grid.start), iso(grid.end)],
        "scored_channels": data.scored,
        "comparable": job.comparable_key,
        "finished": now(),
        "forced_by": job.forced_by,
        "part_of": job.config.get("part_of"),
        "versions": _versions(),
        "code": job.code,
        "metric_code": job.metric_code,
    }


def _how_it_came_about(job: Job, detection: Detection, assessment: Assessment) -> Record:
    costs = job.dataset.costs | detection.costs | {"evaluate": assessment.cost}
    flooded = [name or "all channels" for name in assessment.always_on]
    record: Record = {
        "stages": {stage: asdict(cost) for stage, cost in costs.items()},
        "silenced" if job.evaluation.silence_always_on else "always_on": flooded,
        "own_metrics": assessment.own_names,
        **{
            name: float(assessment.tables["blocks"][name].sum())
            for name in ("nominal_seconds", "alarmed_nominal_seconds")
        },
    }
    if detection.fit:
        model = job.detector["model"]
        record["device"] = detection.fit.device
        record["scoring"] = {name: model[name] for name in detection.scoring_settings if name in model}
        record["levels"], record["targets"] = detection.levels, job.dataset.targets
        record["look_ahead"] = asdict(LookAhead.of(detection.read_ahead.rows, job.dataset.test_grid, job.post))
    if detection.post_delay is not None:
        record["post_delay_seconds"] = detection.post_delay / 1e9
    return record


@cache
def _versions() -> dict[str, str]:
    packages = ("esabench", "numpy", "pandas", "scikit-learn", "torch", "numba")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}
