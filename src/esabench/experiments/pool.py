"""Running many small jobs on several workers of this machine, under one progress bar."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import SimpleQueue

from esabench.console import progress
from esabench.experiments.worker import Worker
from esabench.pipeline.job import Job, Place
from esabench.threads import thread_count


def run_in_pool(jobs: Sequence[Job], import_paths: list[Path], most_workers: int) -> list[Path]:
    """Return the folder of each job's run. One worker takes all jobs of a series, and so reads it once."""
    by_place: dict[Place, list[Job]] = defaultdict(list)
    for job in jobs:
        by_place[job.place].append(job)
    count = min(most_workers, len(by_place))
    workers = [Worker(max(thread_count() // count, 1), is_quiet=True) for _ in range(count)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)
    folders: dict[Job, Path] = {}

    def run_series(own: list[Job]) -> None:
        worker = idle.get()
        try:
            for job in own:
                folders[job] = worker.run(job, import_paths).folder
                task.advance(1, job.place.mission)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(count)
    try:
        with progress(f"{len(jobs):,} jobs", len(jobs)) as task:
            for future in as_completed([threads.submit(run_series, own) for own in by_place.values()]):
                future.result()
        list(threads.map(lambda worker: worker.stop(patience=5), workers))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.is_dismissed = True
            worker.stop()
    return [folders[job] for job in jobs]
