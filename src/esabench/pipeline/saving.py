"""Storing a job's run, finished or failed. The caller holds the lock of the job's folder."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from esabench.config.composing import Config
from esabench.console import warn
from esabench.data.formats.times import iso
from esabench.dataset.official_rules import with_default_rules
from esabench.dataset.preparation import Preparation
from esabench.errors import EsabenchError, explanation, first_line, is_out_of_memory, listing
from esabench.files import digest, write_json_in_place
from esabench.identity import keys
from esabench.identity.provenance import Provenance
from esabench.pipeline.detector import Detector
from esabench.pipeline.evaluate import Assessment, truth_of
from esabench.pipeline.job import Job
from esabench.pipeline.kept_detector import save_detector
from esabench.pipeline.outputs import Detection, Scores
from esabench.pipeline.paper import departures
from esabench.store.look_ahead import LookAhead
from esabench.store.record import CachedScores, PartOf, RunRecord
from esabench.store.runs import MODEL, SOURCE, StoredRun, now, open_run, run_folder, seal
from esabench.store.stages import AnyCache, StageCache


@dataclass(frozen=True)
class Failure:
    status: str
    """failed, timeout or out_of_memory."""
    message: str


def describe_failure(error: BaseException) -> Failure:
    message = explanation(error) or f"{type(error).__name__}: {first_line(error)}"
    return Failure("out_of_memory" if is_out_of_memory(error) else "failed", message)


@dataclass(frozen=True, eq=False)
class DetectorExtras:
    """What a detector's run stores, and a run of imported alarms lacks."""

    provenance: Provenance
    scores: Scores
    cache: AnyCache
    detector_to_keep: Detector | None


def save_run(
    job: Job,
    detection: Detection,
    assessment: Assessment,
    late_code: Mapping[str, str],
    extras: DetectorExtras | None = None,
    warnings: Sequence[str] = (),
) -> StoredRun:
    """Store and return a finished run. `late_code` holds the files that the job loaded beyond those in its key."""
    folder = job.folder
    if not job.is_built_from_config:
        folder = Path(f"{folder}-{keys.output_key(detection.alarms, detection.scores)[:4]}")
    elif late_code:
        folder = Path(f"{folder}-{digest(late_code)[:4]}")
    record = _finished_record(job, detection, assessment)
    record = replace(record, late_code=dict(late_code), warnings=[*warnings, *_warn_if_always_on(job, record)])
    if extras:
        record = replace(record, git=extras.provenance.git, scores=_cached_scores(job, extras))
    tables = dict(assessment.tables)
    if detection.fit and detection.fit.history:
        tables["history"] = pd.DataFrame(detection.fit.history)

    with run_folder(folder).replacing() as temporary:
        detection.alarms.save(temporary / "alarms.parquet")
        write_json_in_place(temporary / "metrics.json", assessment.metrics)
        for name, table in tables.items():
            table.to_parquet(temporary / f"{name}.parquet", index=False)
        if extras:
            extras.provenance.write(temporary / SOURCE, temporary / "requirements.txt")
        if extras and extras.detector_to_keep:
            preparation = Preparation.of(job.dataset)
            save_detector(temporary / MODEL, extras.detector_to_keep, job.detector, job.seed, preparation)
        seal(temporary, _stored_config(job), record)
    for run in job.store.runs():
        if not run.ok:
            run_folder(run.folder).delete()
    return _reopen(folder)


def _warn_if_always_on(job: Job, record: RunRecord) -> list[str]:
    """Return a warning if the detector flags every row. It is printed too, except for a series of a collection."""
    if not record.always_on or job.is_chance:
        return []
    message = f"{job.name} flags every test row on {listing(record.always_on)}; it is scored as it is."
    if not record.part_of:
        warn(message)
    return [message]


def _cached_scores(job: Job, extras: DetectorExtras) -> CachedScores:
    """Return where the scores are cached. Those of a Python object are cached now, so that `Run.scores` finds them."""
    checksum = keys.scores_checksum(extras.scores.values)
    if isinstance(extras.cache, StageCache):
        return CachedScores(extras.cache.names.scores, checksum)
    name = f"{job.store.folder_prefix}-{job.key}-{checksum}"
    job.dataset.store.get("scores", name, extras.scores.save, read=lambda folder: None)
    return CachedScores(name, checksum)


def save_failure(job: Job, failure: Failure, trace: str | None = None, warnings: Sequence[str] = ()) -> StoredRun:
    """Store and return the run of a job that failed. It does not replace a finished run of the same job."""
    stored = open_run(job.folder)
    folder = Path(f"{job.folder}-failed") if stored and stored.ok else job.folder
    with run_folder(folder).replacing() as temporary:
        events = len(truth_of(job.dataset, job.evaluation.events))  # A leaderboard counts them as missed.
        record = replace(_record(job, failure.status), error=failure.message, traceback=trace)
        seal(temporary, _stored_config(job), replace(record, events_to_find=events, warnings=list(warnings)))
    return _reopen(folder)


def _reopen(folder: Path) -> StoredRun:
    run = open_run(folder)
    if run is None:
        raise EsabenchError(f"{folder} cannot be read back; check the disk.")
    return run


def _stored_config(job: Job) -> Config:
    """Return the job's config with absolute paths, and with the default rules for its data filled in."""
    config = with_default_rules(job.config, job.dataset.is_papers_data)
    config = {key: value for key, value in config.items() if key != "label"}  # It may change, and the run may not.
    mission = config["mission"] | {"path": str(job.location.path) if job.location.path else None}
    paths = {"data": str(job.location.data_folder), "results": str(job.results)}
    return config | {"mission": mission, "paths": paths, "detector": job.detector}


def _record(job: Job, status: str) -> RunRecord:
    data, grid = job.dataset, job.dataset.test_grid
    # Under the causal rules `data.fingerprint` differs between phases, although their test set is the same.
    test_fingerprint = keys.causal_fingerprint(data.mission.fingerprint) if data.resampling.causal else data.fingerprint
    return RunRecord(
        status=status,
        key=job.key,
        detector=job.name,
        chance=job.is_chance,
        **asdict(job.place),
        split=job.config["split"],
        events=job.evaluation.events,
        seed=job.identity.seed,
        origin=data.origin,
        departures=departures(_stored_config(job), job.identity.all_code) if data.origin == "esa-ad" else None,
        fingerprint=data.mission.fingerprint,
        span=[iso(grid.start), iso(grid.end)],
        scored_channels=data.scored,
        comparable=job.keys.comparable(test_fingerprint, data.resampling, grid),
        finished=now(),
        forced_by=job.forced_by,
        part_of=PartOf(**job.config["part_of"]) if job.config.get("part_of") else None,
        versions=_versions(),
        code=job.identity.detector_code,
        metric_code=job.identity.metric_code,
    )


def _finished_record(job: Job, detection: Detection, assessment: Assessment) -> RunRecord:
    always_on, blocks = [name or "all channels" for name in assessment.always_on], assessment.tables["blocks"]
    record = replace(
        _record(job, "ok"),
        stages=job.dataset.costs | detection.costs | {"evaluate": assessment.cost},
        silenced=always_on if job.evaluation.silence_always_on else [],
        always_on=[] if job.evaluation.silence_always_on else always_on,
        own_metrics=assessment.own_names,
        nominal_seconds=float(blocks["nominal_seconds"].sum()),
        alarmed_nominal_seconds=float(blocks["alarmed_nominal_seconds"].sum()),
        post_delay_seconds=None if detection.post_delay is None else detection.post_delay / 1e9,
    )
    if not detection.fit:
        return record
    model = job.detector["model"]
    return replace(
        record,
        device=detection.fit.device,
        scoring={name: model[name] for name in detection.scoring_settings if name in model},
        levels=detection.levels,
        targets=job.dataset.targets,
        look_ahead=LookAhead.of(detection.read_ahead.rows, job.dataset.test_grid, job.post),
        learns_from_labels=detection.learns_from_labels,
    )


@cache
def _versions() -> dict[str, str]:
    packages = ("esabench", "numpy", "pandas", "scikit-learn", "torch", "numba")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}
