"""Running jobs through submitit, on Slurm or on this machine, with the settings of Hydra's submitit launchers.

Hydra's own launcher gives up on all jobs when the scheduler ends one. Here each job is followed to its end.
"""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
from submitit.core.utils import FailedJobError, UncompletedJobError, pickle_load

from esabench.config.composing import Config
from esabench.console import note
from esabench.errors import EsabenchError, first_line
from esabench.experiments.launch import Work
from esabench.pipeline.job import Job
from esabench.pipeline.run_job import give_up
from esabench.pipeline.saving import Failure
from esabench.processes import kill_descendants

_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
_SECONDS_BETWEEN_QUESTIONS = 10  # To Slurm, which many users share.
_ENDED = ("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED")
_TIME_LIMIT = Failure("timeout", "Stopped at the launcher's time limit; raise hydra.launcher.timeout_min.")


@dataclass(frozen=True)
class _Task:
    """What runs on the node."""

    work: Work
    environment: dict[str, str | None]
    """Variables to set, or to remove if they are None."""

    def __call__(self, config: Config, number: int) -> Path:
        for name, value in self.environment.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        job = self.work.job(config)
        try:
            return self.work(job, number)
        except UncompletedJobError:  # submitit raises it on the signal that comes before the time limit.
            return give_up(job, _TIME_LIMIT).folder

    def checkpoint(self, config: Config, number: int) -> submitit.helpers.DelayedSubmission:
        """submitit calls this to queue the job again: after preemption, or up to `max_num_timeout` time-outs."""
        return submitit.helpers.DelayedSubmission(self, config, number)


def run_on_cluster(cluster: str, settings: Mapping[str, Any], jobs: Sequence[Job], work: Work) -> list[Path]:
    """Return the folder of each job's run. One that the scheduler ends gets a failed run."""
    environment = {}
    if cluster == "local" and not settings.get("gpus_per_node"):  # submitit would hide every GPU.
        environment[_VISIBLE_GPUS] = os.environ.get(_VISIBLE_GPUS)
    try:
        executor = _executor(cluster, settings)
        task = _Task(work, environment)
        submitted = executor.map_array(task, [job.config for job in jobs], range(len(jobs)))
    except (RuntimeError, FailedJobError) as error:
        raise EsabenchError(f"The jobs were not submitted ({first_line(error)}); check hydra.launcher.") from error
    note(f"Submitted {len(jobs)} jobs; their logs are in {submitted[0].paths.folder.parent}.")
    waiting = dict(zip(submitted, jobs))
    try:
        folders = _wait(cluster, waiting)
    finally:
        for handle in waiting:
            if cluster == "local":
                kill_descendants(int(handle.job_id), itself=True)
            else:
                handle.cancel(check=False)
    return [folders[job] for job in jobs]


def _executor(cluster: str, settings: Mapping[str, Any]) -> submitit.AutoExecutor:
    """submitit takes the settings that all clusters have as they are, and the others with the cluster's prefix."""
    common = {field.name for field in fields(BaseQueueConf)}
    options = {}
    for key, value in settings.items():
        if key not in ("_target_", "submitit_folder"):
            options[key if key in common else f"{cluster}_{key}"] = value
    requeues = {key: options.pop(key) for key in ["slurm_max_num_timeout"] if key in options}
    executor = submitit.AutoExecutor(settings["submitit_folder"], cluster, **requeues)
    executor.update_parameters(**options)
    return executor


def _wait(cluster: str, waiting: dict[submitit.Job, Job]) -> dict[Job, Path]:
    """Return the folder of each job's run. A job is removed from `waiting` as it ends."""
    count, asked, folders = len(waiting), time.monotonic(), {}
    while waiting:
        time.sleep(0.2)
        states = {}
        if cluster == "local":
            states = {handle.job_id: "FAILED" for handle in waiting if handle.done()}
        elif time.monotonic() - asked > _SECONDS_BETWEEN_QUESTIONS:
            states, asked = _ended_in_slurm([handle.job_id for handle in waiting]), time.monotonic()
        for handle in list(waiting):
            if handle.paths.result_pickle.exists() or handle.job_id in states:
                job = waiting.pop(handle)
                folders[job] = _folder_of(handle, job, states.get(handle.job_id))
                note(f"[{count - len(waiting)}/{count}] {job.name} on {job.place} has ended.")
    return folders


def _ended_in_slurm(numbers: Sequence[str]) -> dict[str, str]:
    """Return the state of each job that has ended. Unlike sacct, squeue works on a cluster without accounting."""
    command = ["squeue", "--noheader", "--array", "--states=all", f"--user={os.getuid()}", "--format=%i %T"]
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode != 0:  # The controller is busy; it is asked again.
        return {}
    listed = dict(line.split() for line in answer.stdout.splitlines())
    states = {number: listed.get(number, "COMPLETED") for number in numbers}
    return {number: state for number, state in states.items() if state in (*_ENDED, "TIMEOUT")}


def _folder_of(handle: submitit.Job, job: Job, state: str | None) -> Path:
    """Return the folder of an ended job's run, after storing a failed one if the job was cut short."""
    trace = None
    if handle.paths.result_pickle.exists():
        outcome, content = pickle_load(handle.paths.result_pickle)
        if outcome == "success":
            return Path(content)
        trace = content
    if state == "TIMEOUT" or "timed-out" in (trace or ""):
        failure = _TIME_LIMIT
    elif state == "OUT_OF_MEMORY":
        failure = Failure("out_of_memory", "Slurm ended it for lack of memory; raise hydra.launcher.mem_gb.")
    else:
        cause = trace.splitlines()[-1] if trace else f"It ended as {state}"
        failure = Failure("failed", f"{cause}; see {handle.paths.stderr}.")
    return give_up(job, failure, trace).folder
