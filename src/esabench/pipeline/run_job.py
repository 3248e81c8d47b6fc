"""One job, from its data to its stored run."""

import traceback
from contextlib import suppress

from esabench.config.components import show_logs_of
from esabench.console import note, recording, warn_again
from esabench.errors import EsabenchError
from esabench.identity.importing import LateCode, watching
from esabench.locks import locked
from esabench.pipeline.changes import why_again
from esabench.pipeline.detect import fit, post_process, raise_alarms, score
from esabench.pipeline.evaluate import evaluate_detection
from esabench.pipeline.job import Job
from esabench.pipeline.provenance import Provenance
from esabench.pipeline.resources import devices
from esabench.pipeline.run_warnings import opening_data, warn_if_fitted_on_cpu
from esabench.pipeline.saving import Failure, Origins, describe_failure, save_failure, save_run
from esabench.store.runs import StoredRun, note_request


def run_job(job: Job, device: str, late: LateCode, warnings: list[str]) -> StoredRun:
    """Compute a job's run. Each stage takes its output from the store if it is there. `warnings` grows meanwhile."""
    detector, metrics = job.detector_on(device), job.build_metrics()
    store, provenance = job.store_for(detector, late), Provenance.of(job)

    with opening_data(job):
        train, test = job.dataset.load_telemetry()
    fitted = fit(detector, train, store, is_wanted=job.keeps_model, probes=True)
    scores = score(fitted, test, store)
    warn_if_fitted_on_cpu(job, scores.test.fit.device)
    detection = raise_alarms(fitted, scores, test, store)
    detection = post_process(fitted, detection, test)
    assessment = evaluate_detection(job.dataset, job.evaluation, detection, metrics)
    return save_run(job, detection, assessment, late.files(), Origins(provenance, fitted, scores.test), warnings)


def hand_back(job: Job, run: StoredRun) -> StoredRun:
    """Return a job's stored run, after printing its warnings and noting that it was asked for."""
    warn_again(run.record.warnings)
    warn_if_fitted_on_cpu(job, run.record.device)
    return note_request(run, job.code)


def find_or_run(job: Job) -> StoredRun:
    """Return the job's finished run, which is computed unless it is stored. A failure is stored, and then raised."""
    with opening_data(job):
        folder = job.folder
    with locked(folder), recording() as warnings:
        run = job.finished()
        if run:
            return hand_back(job, run)
        reason = why_again(job)
        if reason:
            note(f"  Computing {job.name} again: {reason}.")
        show_logs_of(job.own_modules)
        try:
            seats = job.dataset.store.root / "devices"
            with devices.claim(job.device, seats) as device, watching(job.own_files, job.executes_text) as late:
                return run_job(job, device, late, warnings)
        except Exception as error:
            # With a full disk or unreadable telemetry, even the failure cannot be stored.
            with suppress(OSError, EsabenchError):
                if not job.objects:
                    save_failure(job, describe_failure(error), traceback.format_exc(), warnings)
            raise


def give_up(job: Job, failure: Failure, trace: str | None = None) -> StoredRun:
    """Return the run of a job whose process has ended without a word. It is a failed one, unless it had finished."""
    with locked(job.folder):
        return job.finished() or save_failure(job, failure, trace)
