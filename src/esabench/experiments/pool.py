"""Running many small jobs on several workers of this machine, under one progress bar."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import SimpleQueue

from esabench.console import progress
from esabench.experiments.worker import Worker, workers
from esabench.pipeline.job import Job, Place


def run_in_pool(jobs: Sequence[Job], import_paths: list[Path], most_workers: int) -> list[Path]:
    """Return the folder of each job's run. One worker takes all jobs of a series, and so reads it once."""
    by_place: dict[Place, list[Job]] = defaultdict(list)
    for job in jobs:
        by_place[job.place].append(job)
    count = min(most_workers, len(by_place))
    team = workers(count)
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in team:
        idle.put(worker)
    folders: dict[Job, Path] = {}

    def run_series(own: list[Job]) -> None:
        worker = idle.get()
        try:
            for job in own:
                folders[job] = worker.run(job, import_paths, is_quiet=True).folder
                task.advance(1, job.place.mission)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        with progress(f"{len(jobs):,} jobs", len(jobs)) as task:
            for future in as_completed([threads.submit(run_series, own) for own in by_place.values()]):
                future.result()
    except BaseException:
        for worker in team:
            worker.is_dismissed = True
            worker.stop()
        raise
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return [folders[job] for job in jobs]
