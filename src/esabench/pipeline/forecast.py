"""What jobs will cost, before any of them runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from esabench.data.download import release
from esabench.data.resample import Grid
from esabench.files import digest
from esabench.pipeline.detection import uses_training_scores
from esabench.pipeline.grids import BYTES_PER_ROW
from esabench.pipeline.job import Job
from esabench.pipeline.missions import needs_download
from esabench.pipeline.runs import open_run
from esabench.pipeline.settings import Resampling, Split
from esabench.pipeline.stages import Stages

# Rough times on a few channels, GlobalSTD's being 1. They only order the jobs.
_COSTS = {"GlobalStd": 1, "Hbos": 1, "Pcc": 1, "IsolationForest": 2, "Knn": 30, "DcVae": 300, "Telemanom": 400}
_CHANCE_COST, _OTHER_COST, _FULL_SET_FACTOR, _FULL_KNN_FACTOR = 1, 20, 8, 1000


def rough_cost(job: Job) -> float:
    model = job.detector["model"]
    kind = str(model["_target_"]).rpartition(".")[2]
    factors = [_CHANCE_COST if job.is_chance else _COSTS.get(kind, _OTHER_COST)]
    factors += [2] * (kind == "IsolationForest" and model.get("window", 1) > 1)
    factors += [_FULL_KNN_FACTOR if kind == "Knn" else _FULL_SET_FACTOR] * (job.config["channels"] == "full")
    return prod(factors)


def model_of(job: Job) -> str:
    """Equal for jobs that share their scores. It is known before the data is."""
    keys = ("mission", "phase", "channels", "split", "seed")
    return digest([job.config[key] for key in keys], job.detector["model"])


def state_of(job: Job) -> str:
    """How much of a job is stored."""
    if needs_download(job.location):
        return "to download"
    run = open_run(job.folder)
    if run and run.ok:
        return "finished"
    cached = Stages(job, "cpu").cached()
    grids = "grid" if not job.dataset.grids.missing() else None
    return f"{cached or grids or 'nothing'} cached" + (f"; last time: {run.record['status']}" if run else "")


@dataclass(frozen=True)
class _Size:
    grid: Grid
    targets: int
    missing_columns: int


def _size(job: Job) -> _Size:
    """ESA-AD's sizes are known from its configs, which spares downloading or reading it."""
    known, settings = job.config["mission"]["presets"].get("size"), Resampling.of(job.config)
    if needs_download(job.location) and not known:
        return _Size(Grid(0, 1, 0), 0, 0)
    if needs_download(job.location):
        chosen = job.config["channels"]
        few = len(job.config["mission"]["lightweight"] if isinstance(chosen, str) else chosen)
        targets, columns = (known["targets"], known["columns"]) if chosen == "full" else (few, few)
    else:
        targets, columns = len(job.dataset.targets), len(job.dataset.grids.missing())
    if known and settings.start is not None and (settings.end is None or needs_download(job.location)):
        return _Size(Grid(settings.start, settings.period, known["rows"]), targets, columns)
    return _Size(job.dataset.grids.grid, targets, columns)


def disk_needed(jobs: Sequence[Job]) -> Counter[str]:
    """About how many more bytes the archives, the grids and the scores will take."""
    needs: dict[tuple[str, object], int] = {}
    for job in jobs:
        location, size, split = job.location, _size(job), Split.of(job.config)
        if needs_download(location) and location.archive:
            needs["archives", location] = release(location.archive, location.version).size
        elif job.finished():
            continue
        # A channel set's columns are among the full set's.
        grid = "grids", (location, size.grid)
        needs[grid] = max(needs.get(grid, 0), size.missing_columns * size.grid.rows * BYTES_PER_ROW)
        if needs_download(location) or Stages(job, "cpu").cached() != "scores":
            training = max(size.grid.row_until(split.training_end), 0)
            test = max(size.grid.rows - size.grid.row_from(split.test_start), 0)
            by_row = uses_training_scores(job.build("threshold", "cpu"))
            needs["scores", model_of(job)] = 8 * (training + test) if by_row else 4 * test * size.targets
    totals = Counter(dict.fromkeys(("archives", "grids", "scores"), 0))
    for (kind, _), size_in_bytes in needs.items():
        totals[kind] += size_in_bytes
    return totals
