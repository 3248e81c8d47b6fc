"""What jobs will cost, before any of them runs."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from esabench.config.settings import Location, Resampling, Split
from esabench.data.mission.releases import release
from esabench.data.resample import Grid
from esabench.dataset.grids import BYTES_PER_ROW
from esabench.dataset.missions import needs_download
from esabench.detectors.costs import relative_cost
from esabench.identity.importing import LateCode
from esabench.pipeline.job import Job
from esabench.protocols import EstimatesCost, uses_training_scores
from esabench.store.runs import open_run
from esabench.threads import MOST_READERS, thread_count

_BYTES_AT_REST = 10**9  # Two Python processes with their libraries.


def rough_cost(job: Job) -> float:
    return relative_cost(job.detector["model"], job.is_chance, job.config["channels"] == "full")


def model_of(job: Job) -> str:
    """Return a text that is equal for jobs that share their scores. Unlike a key, it is known before the data is."""
    settings = [job.config[key] for key in ("mission", "phase", "channels", "split", "seed")]
    return json.dumps([settings, job.detector["model"]], sort_keys=True)


def latest_cached_stage(job: Job) -> str | None:
    """Return the latest of checkpoint, model and scores that is in the cache, or None."""
    return job.store.cached_stages(job.detector_on("cpu"), LateCode({})).latest_cached_stage()


def state_of(job: Job) -> str:
    """Return, in a few words, how much of a job is stored."""
    if needs_download(job.location):
        return "to download"
    if job.finished():
        return "finished"
    cached = latest_cached_stage(job)
    if cached is None:
        cached = "nothing" if job.dataset.grids.missing() else "grid"
    run = open_run(job.folder)
    if run and not run.ok:
        return f"{cached} cached; last time: {run.record.status}"
    return f"{cached} cached"


@dataclass(frozen=True)
class JobSize:
    """How much data a job has. Everything is 0 for a mission that is neither on disk nor described in its config."""

    grid: Grid
    training_rows: int
    validation_rows: int
    test_rows: int
    targets: int
    columns: int
    columns_to_resample: int


def job_size(job: Job) -> JobSize:
    """ESA-AD's sizes are known from its configs, which spares downloading or reading it."""
    known, settings = job.config["mission"]["presets"].get("size"), Resampling.of(job.config)
    is_absent, chosen = needs_download(job.location), job.config["channels"]
    if is_absent and not known:
        return JobSize(Grid(0, 1, 0), 0, 0, 0, 0, 0, 0)
    if not is_absent:
        targets, columns = len(job.dataset.targets), len(job.dataset.channels + job.dataset.telecommands)
    elif chosen == "full":
        targets, columns = known["targets"], known["columns"]
    else:
        targets = columns = len(job.config["mission"]["lightweight"] if isinstance(chosen, str) else chosen)

    if known and settings.start is not None and (settings.end is None or is_absent):
        grid = Grid(settings.start, settings.period, known["rows"])
    else:
        grid = job.dataset.grids.grid
    split = Split.of(job.config)
    training = max(grid.row_until(split.training_end), 0)
    validation = training // 5 if split.validation_start is None else training - grid.row_from(split.validation_start)
    test = max((grid.row_until(split.test_end) if split.test_end else grid.rows) - grid.row_from(split.test_start), 0)
    to_resample = columns if is_absent else len(job.dataset.grids.missing())
    return JobSize(grid, training, validation, test, targets, columns, to_resample)


def free_disk(folder: Path) -> int:
    """Return the free bytes where a folder is, or is to be."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return shutil.disk_usage(nearest).free


def disk_needed(jobs: Sequence[Job]) -> Counter[str]:
    """Return about how many more bytes the archives, the grids and the scores will take."""
    archives: dict[Location, int] = {}
    grids: dict[tuple[Location, Grid], int] = {}
    scores: dict[str, int] = {}
    for job in jobs:
        location, size = job.location, job_size(job)
        if needs_download(location) and location.archive:
            archives[location] = release(location.archive, location.version).size
        elif job.finished():
            continue
        # A channel set's columns are among the full set's.
        grid_bytes = size.columns_to_resample * size.grid.rows * BYTES_PER_ROW
        grids[location, size.grid] = max(grids.get((location, size.grid), 0), grid_bytes)
        if needs_download(location) or latest_cached_stage(job) != "scores":
            scores[model_of(job)] = _bytes_of_scores(job, size)
    return Counter(archives=sum(archives.values()), grids=sum(grids.values()), scores=sum(scores.values()))


def _bytes_of_scores(job: Job, size: JobSize) -> int:
    """The built-in detectors whose thresholds need training scores give one float64 a row; the rest name channels."""
    if uses_training_scores(job.build("threshold", "cpu")):
        return 8 * (size.training_rows + size.test_rows)
    return 4 * size.test_rows * size.targets


def memory_needed(job: Job) -> int:
    """Return about the peak memory of a job in bytes, which is either while resampling or while scoring."""
    size = job_size(job)
    readers = min(thread_count(), MOST_READERS, size.columns_to_resample)
    resampling = readers * 50 * size.grid.rows
    scoring = _bytes_of_scores(job, size) + 40 * size.test_rows
    model = job.build("model", "cpu")
    if isinstance(model, EstimatesCost):
        scoring += model.working_bytes(size.training_rows + size.test_rows, size.targets)
    return _BYTES_AT_REST + max(resampling, scoring)
