"""Carrying a job through its stages and storing the run, finished or failed."""

import hashlib
import platform
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from esabench.console import warn
from esabench.data.formats.times import iso
from esabench.errors import EsabenchError, explanation, first_line, is_out_of_memory, listing
from esabench.files import atomic, digest, write_json
from esabench.locks import locked
from esabench.pipeline.evaluate import Detection, assess
from esabench.pipeline.job import Job
from esabench.pipeline.paper import departures
from esabench.pipeline.resources import devices
from esabench.pipeline.resources.meter import measured
from esabench.pipeline.stages import Stages
from esabench.store.runs import Run, open_finished, open_run, seal


def execute(job: Job) -> Run:
    """The job's run, computed unless it is stored. A failure is stored, then raised."""

    def detect() -> Detection:
        with devices.claim(job.device, job.dataset.store.root / "devices") as device:
            return Stages(job, device).detect()

    try:
        return store_run(job, detect)
    except Exception as error:
        status, message = describe_failure(error)
        # With a full disk or unreadable telemetry, even the failure cannot be stored.
        with suppress(OSError, EsabenchError):
            store_failure(job, status, message, traceback.format_exc())
        raise


def store_run(job: Job, detect: Callable[[], Detection]) -> Run:
    folder = job.folder
    with locked(folder):
        if run := open_finished(folder):
            return run
        detection = detect()
        notes = {key: value for key, value in detection.notes.items() if key != "made"}
        with atomic(folder, locked=True) as temporary:
            temporary.mkdir()
            with measured(notes.setdefault("stages", {}), "evaluate"):
                assessment = assess(job.dataset, job.evaluation, detection)
            detection.alarms.save(temporary / "alarms.parquet")
            write_json(temporary / "metrics.json", assessment.metrics)
            history = {"history": pd.DataFrame(notes.pop("history"))} if "history" in notes else {}
            for name, table in (assessment.tables | history).items():
                table.to_parquet(temporary / f"{name}.parquet", index=False)
            flooded = [name or "all channels" for name in assessment.always_on]
            notes["silenced" if job.evaluation.silence_always_on else "always_on"] = flooded
            seal(temporary, _portable(job), _record(job, "ok") | notes)
        if notes.get("always_on") and not job.is_chance:
            warn(f"{job.name} flags every test row on {listing(flooded)}; it is scored as it is.")
        return _reopen(folder)


def store_output(job: Job, described: dict[str, Any], detection: Detection) -> Run:
    """The run of a detector that no config builds, under a key made of what it put out."""
    parts = [ends for own in detection.alarms.by_channel.values() for ends in (own.starts, own.ends)]
    parts += [] if detection.scores is None else [detection.scores.ravel("K")]
    sums = [hashlib.sha256(np.ascontiguousarray(part).data).hexdigest() for part in parts]
    detector = {"name": job.name, **described, "output": digest(list(detection.alarms.by_channel), sums)}
    return store_run(Job(job.config | {"detector": detector}), lambda: detection)


def store_failure(job: Job, status: str, message: str, trace: str | None = None) -> Run:
    folder = job.folder
    with locked(folder):
        if not open_finished(folder):
            with atomic(folder, locked=True) as temporary:
                temporary.mkdir()
                seal(temporary, _portable(job), _record(job, status) | {"error": message, "traceback": trace})
        return _reopen(folder)


def describe_failure(error: BaseException) -> tuple[str, str]:
    """A status and a line for an exception."""
    message = explanation(error) or f"{type(error).__name__}: {first_line(error)}"
    return "out_of_memory" if is_out_of_memory(error) else "failed", message


def _reopen(folder: Path) -> Run:
    if run := open_run(folder):
        return run
    raise EsabenchError(f"{folder} cannot be read back; check the disk.")


def _portable(job: Job) -> dict[str, Any]:
    """The config with absolute paths."""
    mission = job.config["mission"] | {"path": job.location.path and str(job.location.path)}
    paths = {"data": str(job.location.data_folder), "results": str(job.results)}
    return job.config | {"mission": mission, "paths": paths, "detector": job.detector}


def _record(job: Job, status: str) -> dict[str, Any]:
    data, grid = job.dataset, job.dataset.test_grid
    scoring = replace(job.evaluation, silence_always_on=False)
    return {
        "status": status,
        "key": job.key,
        "detector": job.name,
        "chance": job.is_chance,
        **job.place,
        "split": job.config["split"],
        "events": scoring.events,
        "seed": job.identity("model").get("seed") if "model" in job.detector else None,
        "origin": data.origin,
        "departures": departures(job) if data.origin == "esa-ad" else None,
        "fingerprint": data.mission.fingerprint,
        "span": [iso(grid.start), iso(grid.end)],
        "scored_channels": data.scored,
        # Runs are ranked together only if this agrees.
        "comparable": digest(data.mission.fingerprint, data.resampling, grid, data.scored, scoring),
        "finished": datetime.now(UTC).isoformat(),
        "versions": _versions(),
    }


@cache
def _versions() -> dict[str, str]:
    packages = ("esabench", "numpy", "pandas", "scikit-learn", "torch", "numba")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}
