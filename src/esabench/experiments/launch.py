"""Handing jobs to a Hydra launcher, and reading their runs from the store."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from esabench.config.composing import Config, Configs, make_importable, resolved
from esabench.config.overrides import key_of
from esabench.console import duration, note
from esabench.errors import EsabenchError, first_line, require
from esabench.experiments import worker
from esabench.experiments.forecast import model_of, rough_cost
from esabench.pipeline.evaluate import truth_of
from esabench.pipeline.execute import execute, store_failure
from esabench.pipeline.job import Job
from esabench.pipeline.missions import Missions
from esabench.pipeline.resources.devices import require_device
from esabench.store.runs import Run, open_run

_SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher"
_CLUSTERS = {f"{_SUBMITIT}.LocalLauncher": "local", f"{_SUBMITIT}.SlurmLauncher": "slurm"}


@dataclass(frozen=True, eq=False)
class Planned:
    overrides: list[str]
    job: Job
    launcher: str


def plan(configs: Configs, jobs: Iterable[Sequence[str]], other_keys: Iterable[str] = ()) -> list[Planned]:
    missions, planned = Missions(), []
    for overrides in jobs:
        config = configs.compose("run", overrides, other_keys)
        launcher = config.hydra.runtime.choices["hydra/launcher"]
        planned.append(Planned(list(overrides), Job(resolved(config), missions), launcher))
    return planned


def check_jobs(planned: Sequence[Planned]) -> None:
    """Refuse what a job would refuse, before any data is fetched or resampled."""
    for each in planned:
        if each.launcher in ("basic", "joblib", "submitit_local"):  # Otherwise its GPU is on another machine.
            require_device(each.job.device)
        each.job.check()


def run_one(configs: Configs, overrides: Sequence[str], other_keys: Iterable[str] = ()) -> Run:
    """A finished run, or its error. It runs in this process, unless a time limit or a launcher needs another."""
    (planned,) = plan(configs, [overrides], other_keys)
    check_jobs([planned])
    elsewhere = planned.job.timeout or "hydra/launcher" in map(key_of, overrides) or planned.launcher != "basic"
    run = launch(configs, [planned])[0] if elsewhere else execute(planned.job)
    require(run.ok, run.record.get("error", ""))
    return run


def launch(configs: Configs, planned: Sequence[Planned], check: bool = True) -> list[Run]:
    """Each job's run, finished or failed. Only what is missing is computed.

    With `check`, settings that a detector refuses stop all jobs before any starts; else they fail that one.
    """
    finished = [each.job.finished() for each in planned]
    missing = [each for each, run in zip(planned, finished) if run is None]
    if check:
        check_jobs(missing)
    for each in missing:
        truth_of(each.job.dataset, each.job.evaluation.events)
    # Jobs may be one and the same, as are all seeds of a detector that takes none.
    missing = list({each.job.folder: each for each in missing}.values())
    if done := sum(run is not None for run in finished):
        note(f"{done} of {len(planned)} jobs are already finished.")
    if missing:
        _launch(configs, missing)
    return [
        run or open_run(each.job.folder) or store_failure(each.job, "failed", "It left no run; run it again.")
        for each, run in zip(planned, finished)
    ]


def _in_order(planned: Sequence[Planned], in_parallel: bool) -> list[Planned]:
    """Cheapest first. In parallel, a job that would only wait for another's model goes after all that would not."""
    ordered = sorted(planned, key=lambda each: rough_cost(each.job))
    first = {model_of(each.job): each for each in reversed(ordered)}
    return sorted(ordered, key=lambda each: in_parallel and first[model_of(each.job)] is not each)


def _launch(configs: Configs, planned: Sequence[Planned]) -> None:
    config = configs.compose("run", planned[0].overrides)
    ordered = _in_order(planned, in_parallel=planned[0].launcher != "basic")
    work = partial(_work, configs.import_paths, len(planned))
    cluster = _CLUSTERS.get(config.hydra.launcher._target_)
    if cluster:
        from esabench.experiments.cluster import run_on_cluster

        settings: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
        run_on_cluster(cluster, settings, [each.job for each in ordered], work, configs.import_paths)
        return

    context = HydraContext(configs.loader, Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(context, partial(_hydra_task, work), config)
    # The launcher adds Hydra's own overrides to every job.
    jobs = [[text for text in each.overrides if not key_of(text).startswith("hydra")] for each in ordered]
    try:
        results = launcher.launch(jobs, initial_job_idx=0)
    except RuntimeError as error:  # The scheduler or the system ended one of the launcher's own processes.
        raise EsabenchError(
            f"The launcher failed ({first_line(error)}). Finished runs are kept, and the same command does the rest."
        ) from error
    for result in results:
        if result.status is JobStatus.FAILED:
            _ = result.return_value  # Raises what kept even the job's failure from being stored.


def _hydra_task(work: Callable[[Config, int], None], config: DictConfig) -> None:
    hydra, settings = HydraConfig.get(), resolved(config)
    settings["detector"].setdefault("name", hydra.runtime.choices["detector"])
    work(settings, hydra.job.num)


def _work(import_paths: list[Path], count: int, config: Config, number: int) -> None:
    """Run one of `count` jobs, wherever the launcher has put it."""
    make_importable(import_paths)
    job, began = Job(config), time.monotonic()
    title = f"[{number + 1}/{count}] {job.name} on {'/'.join(job.place.values())}"
    note(title)
    run = worker.run_isolated(job, import_paths)
    if not run.ok:
        note(f"{title}: {run.record['status']} after {duration(time.monotonic() - began)}: {run.record['error']}")
