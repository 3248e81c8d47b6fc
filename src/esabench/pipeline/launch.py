"""Handing jobs to a Hydra launcher, and reading their runs from the store."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig

from esabench.console import duration, note
from esabench.pipeline import worker
from esabench.pipeline.config import Configs, make_importable, resolved
from esabench.pipeline.evaluation import truth_of
from esabench.pipeline.job import Job
from esabench.pipeline.missions import Missions
from esabench.pipeline.overrides import key_of
from esabench.pipeline.runs import Run, open_run


@dataclass(frozen=True, eq=False)
class Planned:
    overrides: list[str]
    job: Job


def plan(configs: Configs, jobs: Iterable[Sequence[str]], other_keys: Iterable[str] = ()) -> list[Planned]:
    missions = Missions()
    return [
        Planned(list(overrides), Job(configs.resolve("run", overrides, other_keys), missions)) for overrides in jobs
    ]


def launch(configs: Configs, planned: Sequence[Planned]) -> list[Run]:
    """Every job's run, finished or failed. Only what is missing is computed, and nothing until all are checked."""
    finished = [each.job.finished() for each in planned]
    missing = [each for each, run in zip(planned, finished) if run is None]
    for each in missing:
        each.job.check()
    for each in missing:
        truth_of(each.job.dataset, each.job.evaluation.events)
    # Jobs may be one and the same, as are all seeds of a detector that takes none.
    missing = list({each.job.folder: each for each in missing}.values())
    if done := sum(run is not None for run in finished):
        note(f"{done} of {len(planned)} jobs are already finished.")
    if missing:
        _launch(configs, missing)
    runs = [run or open_run(each.job.folder) for each, run in zip(planned, finished)]
    return list({run.folder: run for run in runs if run}.values())


def _launch(configs: Configs, planned: Sequence[Planned]) -> None:
    config = configs.compose("run", planned[0].overrides)
    launcher = Plugins.instance().instantiate_launcher(
        HydraContext(configs.loader, Callbacks(config)),
        partial(_task, configs.import_paths, len(planned)),
        config,
    )
    # The launcher adds Hydra's own overrides to every job.
    jobs = [[text for text in each.overrides if not key_of(text).startswith("hydra")] for each in planned]
    for result in launcher.launch(jobs, initial_job_idx=0):
        if result.status is JobStatus.FAILED:
            _ = result.return_value  # Raises what kept even the job's failure from being stored.


def _task(import_paths: list[Path], count: int, config: DictConfig) -> None:
    make_importable(import_paths)
    hydra, settings = HydraConfig.get(), resolved(config)
    settings["detector"].setdefault("name", hydra.runtime.choices["detector"])
    job, began = Job(settings), time.monotonic()
    title = f"[{hydra.job.num + 1}/{count}] {job.name} on {'/'.join(job.place.values())}"
    note(title)
    run = worker.run_isolated(job, import_paths)
    if not run.ok:
        note(f"{title}: {run.record['status']} after {duration(time.monotonic() - began)}: {run.record['error']}")
