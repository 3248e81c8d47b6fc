"""Running jobs through submitit, on Slurm or on this machine, with the settings of Hydra's submitit launchers.

Hydra's own launcher gives up on all jobs when the scheduler ends one. Here each job is followed to its end.
"""

import os
import re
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
from esabench.experiments.worker import JobRunner
from esabench.pipeline.job import Job
from esabench.pipeline.run_job import record_lost_job
from esabench.pipeline.saving import Failure
from esabench.processes import kill_descendants
from esabench.store.runs import open_run

_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
_SECONDS_BETWEEN_QUESTIONS = 10  # To Slurm, which many users share.
_SECONDS_FOR_FILES = 75  # By default NFS may hide another machine's new file for 60 s.
_SECONDS_UNLISTED = 300
_UNLISTED = "UNLISTED"
_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}
_TIME_LIMIT = Failure("timeout", "Stopped at the launcher's time limit; raise hydra.launcher.timeout_min.")


@dataclass(frozen=True)
class _Task:
    """The callable that submitit runs on the node."""

    runner: JobRunner
    environment: dict[str, str | None]
    """Variables to set, or to remove if they are None."""

    def __call__(self, config: Config, number: int) -> Path:
        for name, value in self.environment.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        job = self.runner.job(config)
        try:
            return self.runner.run(job, number)
        except UncompletedJobError:  # submitit raises it on the signal that comes before the time limit.
            return record_lost_job(job, _TIME_LIMIT).folder

    def checkpoint(self, config: Config, number: int) -> submitit.helpers.DelayedSubmission:
        """submitit calls this to queue the job again: after preemption, or up to `max_num_timeout` time-outs."""
        return submitit.helpers.DelayedSubmission(self, config, number)


class ClusterPool:
    """Submits each job to `cluster`, which is slurm or local. One that the scheduler ends gets a failed run."""

    def __init__(self, cluster: str, settings: Mapping[str, Any], runner: JobRunner, size: int) -> None:
        self._cluster, self._settings, self._runner, self.size = cluster, settings, runner, size
        self._waiting: dict[submitit.Job, Job] = {}
        self._slurm, self._submitted = _Slurm(), 0

    def submit(self, jobs: Sequence[Job]) -> None:
        environment = {}
        if self._cluster == "local" and not self._settings.get("gpus_per_node"):  # submitit would hide every GPU.
            environment[_VISIBLE_GPUS] = os.environ.get(_VISIBLE_GPUS)
        try:
            executor, task = _executor(self._cluster, self._settings), _Task(self._runner, environment)
            handles = executor.map_array(task, [job.config for job in jobs], range(len(jobs)))
        except (RuntimeError, FailedJobError) as error:
            raise EsabenchError(f"The jobs were not submitted ({first_line(error)}); check hydra.launcher.") from error
        self._waiting |= zip(handles, jobs)
        if not self._submitted:
            first = f"{len(jobs)} jobs" if self._runner.job_count else "the first jobs"
            note(f"Submitted {first}; their logs are in {handles[0].paths.folder.parent}.")
        self._submitted += len(jobs)

    def wait(self) -> dict[Job, Path]:
        folders: dict[Job, Path] = {}
        while not folders:
            time.sleep(0.2)
            if self._cluster == "local":  # A local job that has ended has no file still on its way.
                overdue = {handle.job_id: "FAILED" for handle in self._waiting if handle.done()}
            else:
                overdue = self._slurm.overdue(list(self._waiting))
            for handle in [each for each in self._waiting if _has_arrived(each) or each.job_id in overdue]:
                state = overdue.get(handle.job_id)
                if state == _UNLISTED:  # If it still exists, it must not run after it was reported as failed.
                    handle.cancel(check=False)
                job = self._waiting.pop(handle)
                folders[job] = _folder_of(handle, job, state)
                if self._runner.job_count:
                    ended = self._submitted - len(self._waiting)
                    note(f"[{ended}/{self._submitted}] {job.name} on {job.place} has ended.")
        return folders

    def close(self) -> None:
        for handle in self._waiting:
            if self._cluster == "local":
                kill_descendants(int(handle.job_id), itself=True)
            else:
                handle.cancel(check=False)


def _executor(cluster: str, settings: Mapping[str, Any]) -> submitit.AutoExecutor:
    """submitit takes the settings that all clusters have as they are, and the others with the cluster's prefix."""
    common = {field.name for field in fields(BaseQueueConf)}
    given = {key: value for key, value in settings.items() if key not in ("_target_", "submitit_folder")}
    options = {key if key in common else f"{cluster}_{key}": value for key, value in given.items()}
    requeues = {key: options.pop(key) for key in ["slurm_max_num_timeout"] if key in options}
    executor = submitit.AutoExecutor(settings["submitit_folder"], cluster, **requeues)
    executor.update_parameters(**options)
    return executor


def _has_arrived(handle: submitit.Job) -> bool:
    """Return whether this machine sees a job's result, and the run that the result names."""
    if not handle.paths.result_pickle.exists():
        return False
    outcome, content = pickle_load(handle.paths.result_pickle)
    return outcome != "success" or open_run(Path(content)) is not None


class _Slurm:
    def __init__(self) -> None:
        self._asked = time.monotonic()
        self._last_seen: dict[str, tuple[str, float]] = {}
        """For each job, its state and the time since which it has had it."""

    def overdue(self, handles: Sequence[submitit.Job]) -> dict[str, str]:
        """Return the state of each job that has been gone for so long that no result can still be on its way."""
        now = time.monotonic()
        if now - self._asked < _SECONDS_BETWEEN_QUESTIONS:
            return {}
        self._asked = now
        overdue = {}
        for number, state in _states_in_slurm([handle.job_id for handle in handles]).items():
            earlier, since = self._last_seen.get(number, (state, now))
            if state == _UNLISTED and earlier in _ENDED:  # Slurm has forgotten how it ended.
                state = earlier
            if state != earlier:
                since = now
            self._last_seen[number] = state, since
            has_ended = state in _ENDED and now - since >= _SECONDS_FOR_FILES
            if has_ended or (state == _UNLISTED and now - since >= _SECONDS_UNLISTED):
                overdue[number] = state
        return overdue


def _states_in_slurm(numbers: Sequence[str]) -> dict[str, str]:
    """Return each job's state, or nothing if the controller is too busy to answer.

    squeue works on every cluster, but soon forgets a job that has ended. sacct remembers, where there is accounting.
    """
    states = _ask("squeue", "--all", "--array", "--states=all", f"--user={os.getuid()}", "--format=%i|%T")
    if states is None:
        return {}
    unlisted = ",".join(number for number in numbers if number not in states)
    if unlisted:
        states |= _ask("sacct", "--allocations", "--parsable2", f"--jobs={unlisted}", "--format=JobID,State") or {}
    return {number: states.get(number, _UNLISTED) for number in numbers}


def _ask(program: str, *options: str) -> dict[str, str] | None:
    """Return the states that a Slurm program lists by job, or None if it fails."""
    # A user's own defaults, such as SQUEUE_PARTITION, would hide jobs.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        answer = subprocess.run([program, "--noheader", *options], capture_output=True, text=True, env=environment)
    except FileNotFoundError:
        return {}
    return dict(re.findall(r"^(\S+)\|(\w+)", answer.stdout, re.MULTILINE)) if answer.returncode == 0 else None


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
    elif state == _UNLISTED and not trace:
        failure = Failure("failed", f"Slurm no longer lists it, and it left no result; see {handle.paths.stderr}.")
    else:
        cause = trace.splitlines()[-1] if trace else f"It ended as {state} and left no result"
        failure = Failure("failed", f"{cause}; see {handle.paths.stderr}.")
    return record_lost_job(job, failure, trace).folder
