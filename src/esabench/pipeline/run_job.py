"""One job, from its data to its stored run."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from weakref import WeakKeyDictionary

from esabench.config.components import show_logs_of
from esabench.console import note, recording, warn, warn_again
from esabench.dataset.dataset import Dataset
from esabench.errors import EsabenchError
from esabench.identity.importing import LateCode, watching
from esabench.identity.provenance import Provenance
from esabench.locks import locked
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.evaluate import evaluate_detection
from esabench.pipeline.job import Job
from esabench.pipeline.refitting import detect_with_refits
from esabench.pipeline.resources import devices
from esabench.pipeline.saving import DetectorExtras, Failure, describe_failure, save_failure, save_run
from esabench.store.runs import StoredRun, note_request
from esabench.store.stages import NoCache

_dataset_warnings: WeakKeyDictionary[Dataset, dict[str, None]] = WeakKeyDictionary()


def run_job(job: Job, device: str, late: LateCode, warnings: list[str]) -> StoredRun:
    """Compute and store a job's run, using cached stages. `warnings` fills as the job runs, and is stored too."""
    detector, metrics = job.detector_on(device), job.build_metrics()
    # The joined scores of several fits are in no stage's cache entry.
    cache = job.store.cached_stages(detector, late) if job.is_built_from_config and not job.refitting else NoCache()
    provenance = Provenance.of(job.identity, job.command)

    with _repeating_dataset_warnings(job):
        train, test = job.dataset.load_telemetry()
    keep_model = job.store.keeps_model
    if job.refitting:
        detector, detection, scores = detect_with_refits(job, device, late, keep_model)
    else:
        detection, scores = CachedDetection(detector, train, test, cache, keep_model, probe=True).run()
    _warn_if_fitted_on_cpu(job, scores.fit.device)
    assessment = evaluate_detection(job.dataset, job.evaluation, detection, metrics)
    extras = DetectorExtras(provenance, scores, cache, detector if keep_model else None)
    return save_run(job, detection, assessment, late.files(), extras, warnings)


def reuse_run(job: Job, run: StoredRun) -> StoredRun:
    """Return a job's stored run, after printing its warnings and recording that it was asked for again."""
    warn_again(run.record.warnings)
    _warn_if_fitted_on_cpu(job, run.record.device)
    return note_request(run, job.identity.detector_code)


def find_or_run(job: Job) -> StoredRun:
    """Return the job's finished run, which is computed unless it is stored. A failure is stored, and then raised."""
    with _repeating_dataset_warnings(job):
        folder = job.folder
    with locked(folder), recording() as warnings:
        run = job.finished()
        if run:
            return reuse_run(job, run)
        reason = job.store.why_computed_again()
        if reason:
            note(f"  Computing {job.name} again: {reason}.")
        code = job.identity
        show_logs_of(code.own_modules)
        try:
            claims = job.dataset.store.root / "devices"
            with devices.claim(job.device, claims) as device, watching(code.own_files, code.executes_text) as late:
                return run_job(job, device, late, warnings)
        except Exception as error:
            # With a full disk or unreadable telemetry, even the failure cannot be stored.
            with suppress(OSError, EsabenchError):
                if not job.objects:
                    save_failure(job, describe_failure(error), traceback.format_exc(), warnings)
            raise


def record_lost_job(job: Job, failure: Failure, trace: str | None = None) -> StoredRun:
    """Store and return a failed run for a job whose process died. If the job had finished, return that run."""
    with locked(job.folder):
        return job.finished() or save_failure(job, failure, trace)


@contextmanager
def _repeating_dataset_warnings(job: Job) -> Iterator[None]:
    """Repeat a shared dataset's warnings for each job, since the dataset itself raises them only once."""
    with recording() as warnings:
        yield
    known = _dataset_warnings.setdefault(job.dataset, {})
    known.update(dict.fromkeys(warnings))
    warn_again(known)


def _warn_if_fitted_on_cpu(job: Job, fitted_on: str | None) -> None:
    """Warn if a job asks for a GPU but gets a stored network that a CPU trained. Keys do not hold the device."""
    code = job.identity.detector_code
    is_network = "esabench/detectors/network.py" in code or (job.identity.own_modules and "torch" in code)
    if is_network and job.device.startswith("cuda") and fitted_on == "cpu":
        warn(f"{job.name} comes from the store, and was trained on a CPU; force=true device=cuda trains it on the GPU.")
