"""Running jobs side by side on this machine, each as soon as a worker is free."""

from collections import defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

from esabench.experiments.worker import JobRunner, Worker, workers
from esabench.pipeline.job import Job
from esabench.pipeline.job_store import Place


class Pool(Protocol):
    """Where jobs run. More may be submitted while others are running."""

    size: int
    """How many jobs keep it busy."""

    def submit(self, jobs: Sequence[Job]) -> None: ...

    def wait(self) -> dict[Job, Path]:
        """Wait until at least one job has ended, and return the folder of each ended job's run, finished or failed."""

    def close(self) -> None:
        """Stop the jobs that have not ended."""


class LocalPool:
    """Worker processes that share the cores. A worker stays with one series of a collection, and so reads it once."""

    def __init__(self, size: int, runner: JobRunner) -> None:
        self.size, self.runner = size, runner
        self._idle, self._threads = deque(workers(size)), ThreadPoolExecutor(size)
        self._queues: dict[Place | None, deque[Job]] = defaultdict(deque)
        self._series_of: dict[Worker, Place | None] = {}
        self._running: dict[Future[Path], tuple[Job, Worker]] = {}
        self._started = 0

    def submit(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            self._queues[job.place if job.config.get("part_of") else None].append(job)
        self._start_jobs()

    def wait(self) -> dict[Job, Path]:
        folders = {}
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            job, worker = self._running.pop(future)
            self._idle.appendleft(worker)
            folders[job] = future.result()
        self._start_jobs()
        return folders

    def close(self) -> None:
        for _, worker in self._running.values():
            worker.is_dismissed = True
            worker.stop()
        self._threads.shutdown(wait=False)

    def _start_jobs(self) -> None:
        while self._idle and self._queues:
            worker = self._idle.popleft()
            job = self._next_job(worker)
            self._running[self._threads.submit(self.runner.run, job, self._started, worker)] = job, worker
            self._started += 1

    def _next_job(self, worker: Worker) -> Job:
        """Take a job of the worker's last series, or else of one that no other worker has, or else of any."""
        series = self._series_of.get(worker)
        if series not in self._queues:
            untaken = (each for each in self._queues if each not in self._series_of.values())
            series = self._series_of[worker] = next(untaken, next(iter(self._queues)))
        job = self._queues[series].popleft()
        if not self._queues[series]:
            del self._queues[series]
        return job
