"""Running jobs in a second process, so that a crash, a time-out or the OOM killer takes only one job.

It is a plain Python process on the same terminal, so a plug-in may start processes of its own, or a debugger.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from esabench.config.composing import Config
from esabench.config.import_path import make_importable
from esabench.console import duration, note, only_warnings
from esabench.dataset.datasets import Datasets
from esabench.errors import EsabenchError, explanation
from esabench.identity.importing import plain_path
from esabench.identity.shipped import OutdatedProcessError
from esabench.pipeline.job import Job
from esabench.pipeline.resources import devices
from esabench.pipeline.run_job import find_or_run, record_lost_job
from esabench.pipeline.saving import Failure, describe_failure
from esabench.processes import kill_descendants, on_signal
from esabench.store.runs import StoredRun, now, open_run
from esabench.threads import thread_count

LEFT_NO_RUN = Failure("failed", "It left no run; run it again.")
_PROGRAM = f"import json, sys; sys.path[:] = json.loads(sys.argv[1]); from {__name__} import serve; serve()"


@dataclass(frozen=True)
class _Request:
    config: Config
    directory: Path
    import_paths: list[Path]
    command: str
    is_quiet: bool


@dataclass(frozen=True)
class _Reply:
    folder: Path | None
    """The folder of the run that the worker has stored, finished or failed."""
    failure: Failure | None
    is_reusable: bool
    """False if the process may be in a bad state, as it is after any CUDA error."""


class _Process:
    """The parent's end of one worker process."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.connection, theirs = Pipe()
        arguments = [json.dumps([str(path) for path in plain_path()]), str(theirs.fileno()), str(os.getpid())]
        command = [sys.executable, "-P", "-c", _PROGRAM, *arguments]
        self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=os.environ | environment)
        theirs.close()
        self._has_started = False

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: _Request, timeout: float | None) -> _Reply:
        try:
            if not self._has_started:  # Starting up is not the job's time.
                self.connection.recv()
                self._has_started = True
            self.connection.send(request)
            began = time.monotonic()
            # The processes that a plug-in forks keep the pipe open, so its silence does not show a crash.
            while not self.connection.poll(0.1):
                if not self.is_alive:
                    return self._crash()
                if timeout is not None and time.monotonic() - began > timeout:
                    message = f"Stopped after {duration(timeout)}; raise timeout= to let it finish."
                    return _Reply(None, Failure("timeout", message), is_reusable=False)
            reply: _Reply = self.connection.recv()
        except (EOFError, ConnectionError):
            return self._crash()
        return reply

    def _crash(self) -> _Reply:
        if self._process.wait() == -signal.SIGKILL:
            failure = Failure("out_of_memory", "The job's process was killed, most likely for lack of memory.")
        else:
            failure = Failure("failed", "The job's process crashed; try it with `esabench run` to see why.")
        return _Reply(None, failure, is_reusable=False)

    def stop(self, patience: float = 0) -> None:
        """Wait `patience` seconds for the process to end, and then kill it and its descendants."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        if self.is_alive:
            kill_descendants(self._process.pid, itself=True)
            self._process.wait()


class Worker:
    """Runs one job at a time. It keeps its process between jobs, since importing torch takes longer than many jobs."""

    def __init__(self, threads: int | None = None) -> None:
        self._environment = {"OMP_NUM_THREADS": str(threads)} if threads else {}
        self.process: _Process | None = None
        self.is_dismissed = False
        """Set from another thread, before `stop`, so that the killed job is not stored as a failure."""

    def run(self, job: Job, import_paths: list[Path], is_quiet: bool = False) -> StoredRun:
        """Return the job's run. A crash or a time-out gives a failed run."""
        if self.is_dismissed:
            raise KeyboardInterrupt
        if self.process is None or not self.process.is_alive:
            self.process = _Process(self._environment)
        try:
            request = _Request(job.config, Path.cwd(), import_paths, job.command, is_quiet)
            reply = self.process.ask(request, job.timeout)
            if self.is_dismissed:
                raise KeyboardInterrupt
        except BaseException:
            self.stop()
            raise
        if not reply.is_reusable:
            self.stop()
        run = open_run(reply.folder) if reply.folder else None
        return run or record_lost_job(job, reply.failure or LEFT_NO_RUN)

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.stop()


_workers: dict[tuple[int, int], Worker] = {}


def workers(count: int) -> list[Worker]:
    """Return this many workers, which share the cores. They are kept for the command's later jobs."""
    for number in range(count):
        if (count, number) not in _workers or _workers[count, number].is_dismissed:
            _workers[count, number] = Worker(max(thread_count() // count, 1) if count > 1 else None)
    return [_workers[count, number] for number in range(count)]


@dataclass(frozen=True)
class JobRunner:
    """Runs a command's jobs in a worker, and prints their progress. A launcher may send it to another machine."""

    import_paths: list[Path]
    command: str
    job_count: int | None = None
    """If it is given, each job is announced, and so is its failure."""
    is_quiet: bool = False
    """Whether the jobs themselves print only their warnings."""

    def job(self, config: Config) -> Job:
        make_importable(self.import_paths)
        return Job(config, command=self.command)

    def run(self, job: Job, number: int, worker: Worker | None = None) -> Path:
        """Return the folder of the job's run, finished or failed."""
        began, title = time.monotonic(), f"[{number + 1}/{self.job_count}] {job.name} on {job.place}"
        if self.job_count:
            note(title)
        run = (worker or workers(1)[0]).run(job, self.import_paths, self.is_quiet)
        if self.job_count and not run.ok:
            note(f"{title}: {run.record.status} after {duration(time.monotonic() - began)}: {run.record.error}")
        return run.folder


@atexit.register
def _stop_all() -> None:
    processes = [worker.process for worker in _workers.values() if worker.process]
    for process in processes:
        process.connection.close()  # An idle process ends on this.
    for process in processes:
        process.stop(patience=5)


def serve() -> None:
    """The worker process: answer requests until the parent hangs up or dies."""
    connection, parent = Connection(int(sys.argv[2])), int(sys.argv[3])
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    with ExitStack() as handlers:
        # A terminal and Slurm send these to every process. The parent decides what they mean.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2):
            handlers.enter_context(on_signal(number, lambda: None))
        with suppress(EOFError, ConnectionError):
            connection.send("ready")
            command, datasets = None, Datasets()
            while True:
                request = connection.recv()
                if request.command != command:  # The files may have changed between two commands.
                    command, datasets = request.command, Datasets(only_latest=True)
                with only_warnings() if request.is_quiet else nullcontext():
                    connection.send(_answer(request, datasets))
    gc.freeze()  # A last collection over torch's objects would keep the parent waiting.


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    kill_descendants(os.getpid())
    os._exit(1)


def _answer(request: _Request, datasets: Datasets) -> _Reply:
    os.chdir(request.directory)
    make_importable(request.import_paths)
    began, job = now(), None
    try:
        job = Job(request.config, datasets, command=request.command)
        return _Reply(find_or_run(job).folder, None, devices.free_memory())
    except Exception as error:
        if explanation(error) is None:
            note(traceback.format_exc())
        is_harmless = isinstance(error, EsabenchError) and not isinstance(error, OutdatedProcessError)
        folder = _failed_run(job, began) if job else None
        return _Reply(folder, describe_failure(error), is_harmless and devices.free_memory())
    finally:
        datasets.drop_telemetry()
        sys.stdout.flush()


def _failed_run(job: Job, began: str) -> Path | None:
    """Return the folder in which the job has just stored its failure, if it got that far."""
    with suppress(Exception):  # An error that kept the job from storing its failure would recur here.
        runs = job.store.runs()
        if runs and runs[0].record.finished >= began:
            return runs[0].folder
    return None
