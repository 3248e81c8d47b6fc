"""Waiting for a Slurm job whose files come late or whose state is not listed. Slurm and the clock are scripted."""

import pickle
from pathlib import Path
from subprocess import CompletedProcess
from types import SimpleNamespace

import pytest

from esabench.experiments import cluster
from esabench.experiments.worker import JobRunner

NEVER = float("inf")


class Scripted:
    """One job, which serves as submitit's handle, as esabench's job and as the clock."""

    job_id, name, place = "7_0", "hbos", "demo"

    def __init__(self, squeue, sacct, result_at, run_at):
        self.answers, self.result_at, self.run_at = {"squeue": squeue, "sacct": sacct}, result_at, run_at
        self.paths = SimpleNamespace(result_pickle=Path("result.pkl"), stderr="job.err")
        self.now, self.failure, self.cancelled = 0, None, False

    def monotonic(self):
        return self.now

    def sleep(self, _):
        self.now += 1
        assert self.now < 5000, "it waits for ever"
        if self.now == self.result_at:
            self.paths.result_pickle.write_bytes(pickle.dumps(("success", "finished")))

    def run(self, command, env, **_):
        """An answer holds from its second on. "" lists no job, and None is a failure of the program."""
        state = [state for since, state in self.answers[command[0]].items() if since <= self.now][-1]
        is_listed = state and "SQUEUE_PARTITION" not in env
        return CompletedProcess(command, int(state is None), f"7_0|{state}\n" if is_listed else "")

    def cancel(self, check):
        self.cancelled = True

    def record_lost_job(self, job, failure, trace):
        self.failure = failure
        return SimpleNamespace(folder=Path("failed"))


@pytest.fixture
def wait(monkeypatch):
    def wait(squeue, sacct=None, result_at=NEVER, run_at=0):
        job = Scripted(squeue, sacct or {0: None}, result_at, run_at)
        monkeypatch.setenv("SQUEUE_PARTITION", "another")
        monkeypatch.setattr(cluster, "time", job)
        monkeypatch.setattr(cluster, "subprocess", job)
        monkeypatch.setattr(cluster, "record_lost_job", job.record_lost_job)
        monkeypatch.setattr(cluster, "open_run", lambda folder: folder if job.now >= job.run_at else None)
        pool = cluster.ClusterPool("slurm", {}, JobRunner([], "command"), 1)
        pool._waiting[job] = job
        (job.folder,) = pool.wait().values()
        return job

    return wait


@pytest.mark.parametrize(
    ("squeue", "sacct", "result_at"),
    [
        pytest.param({0: "COMPLETED"}, None, 65, id="late on NFS"),
        pytest.param({0: "", 200: "RUNNING"}, None, 1000, id="not listed at first"),
        pytest.param({0: "RUNNING", 50: "", 250: "RUNNING", 300: "", 500: "RUNNING"}, None, 1000, id="listed at times"),
        pytest.param({0: ""}, {0: "RUNNING"}, 1000, id="known only to accounting"),
        pytest.param({0: "RUNNING", 50: None}, None, 1000, id="a busy controller"),
        pytest.param({0: "PREEMPTED", 30: "PENDING"}, None, 1000, id="queued again"),
    ],
)
def test_a_result_is_waited_for(wait, squeue, sacct, result_at):
    job = wait(squeue, sacct, result_at)
    assert (job.folder, job.now, job.failure, job.cancelled) == (Path("finished"), result_at, None, False)


def test_the_run_may_show_later_than_the_result(wait):
    job = wait({0: "COMPLETED"}, result_at=1, run_at=60)
    assert (job.folder, job.now) == (Path("finished"), 60)


@pytest.mark.parametrize(
    ("squeue", "sacct", "status", "words"),
    [
        ({0: "COMPLETED"}, None, "failed", "left no result"),
        ({0: "OUT_OF_MEMORY"}, None, "out_of_memory", "mem_gb"),
        ({0: "TIMEOUT", 30: ""}, None, "timeout", "timeout_min"),
        ({0: ""}, {0: "TIMEOUT"}, "timeout", "timeout_min"),
        ({0: ""}, {0: "CANCELLED by 1000"}, "failed", "ended as CANCELLED and"),
    ],
)
def test_a_job_without_a_result_fails_with_its_cause(wait, squeue, sacct, status, words):
    job = wait(squeue, sacct)
    assert job.failure.status == status and words in job.failure.message and 60 < job.now < 120


def test_a_job_that_slurm_has_forgotten_is_not_called_completed(wait):
    job = wait({0: "RUNNING", 50: ""})
    assert "no longer lists" in job.failure.message and job.now >= 350 and job.cancelled
