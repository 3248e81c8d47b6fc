"""Running jobs in a second process, so that a crash, a time-out or the OOM killer takes only one job."""

import os
import signal
import threading
import time
import traceback
from pathlib import Path

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from esabench.console import duration, note
from esabench.errors import explanation
from esabench.pipeline.config import Config, make_importable
from esabench.pipeline.execute import describe_failure, execute, store_failure
from esabench.pipeline.job import Job
from esabench.pipeline.runs import Run, open_run

# The process is kept between jobs, since importing torch takes longer than many of them.
_pool: ProcessPoolExecutor | None = None


def run_isolated(job: Job, import_paths: list[Path]) -> Run:
    """The job's run, whatever became of it."""
    global _pool
    _pool = _pool or ProcessPoolExecutor(1, initializer=_start, initargs=(os.getpid(),))
    try:
        _pool.submit(make_importable, import_paths).result()  # Starting up is not the job's time.
        failure = _pool.submit(_work, job.config, Path.cwd()).result(job.timeout)
    except TimeoutError:
        stop()
        failure = "timeout", f"Stopped after {duration(job.timeout)}; raise timeout= to let it finish."
    except BrokenProcessPool as error:
        stop()
        failure = ("failed", "The job's process crashed; try it with `esabench run` to see why.")
        if "SIGKILL" in str(error):
            failure = ("out_of_memory", "The job's process was killed, most likely for lack of memory.")
    except BaseException:
        stop()
        raise
    run = open_run(job.folder)
    if run and (run.ok or (failure and run.record["error"] == failure[1])):
        return run
    return store_failure(job, *failure or ("failed", "Its data or source changed while it ran; run it again."))


def stop() -> None:
    global _pool
    if _pool:
        _pool.shutdown(kill_workers=True)
    _pool = None


def _start(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and ends this process.

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _work(config: Config, directory: Path) -> tuple[str, str] | None:
    os.chdir(directory)
    try:
        execute(Job(config))
    except Exception as error:
        if explanation(error) is None:
            note(traceback.format_exc())
        return describe_failure(error)
    return None
