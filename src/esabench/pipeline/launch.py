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
from esabench.errors import EsabenchError, first_line, require
from esabench.pipeline import worker
from esabench.pipeline.config import Configs, make_importable, resolved
from esabench.pipeline.evaluation import truth_of
from esabench.pipeline.execute import execute, store_failure
from esabench.pipeline.forecast import model_of, rough_cost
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


def run_one(configs: Configs, overrides: Sequence[str], other_keys: Iterable[str] = ()) -> Run:
    """A finished run, or its error. It runs in this process, unless a time limit or a launcher needs another."""
    (planned,) = plan(configs, [overrides], other_keys)
    planned.job.check()
    elsewhere = planned.job.timeout or "hydra/launcher" in map(key_of, overrides)
    run = launch(configs, [planned])[0] if elsewhere else execute(planned.job)
    require(run.ok, run.record.get("error", ""))
    return run


def launch(configs: Configs, planned: Sequence[Planned], check: bool = True) -> list[Run]:
    """Each job's run, finished or failed. Only what is missing is computed.

    With `check`, settings that a detector refuses stop all jobs before any starts; else they fail that one.
    """
    finished = [each.job.finished() for each in planned]
    missing = [each for each, run in zip(planned, finished) if run is None]
    for each in missing if check else []:
        each.job.check()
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
    launcher = Plugins.instance().instantiate_launcher(
        HydraContext(configs.loader, Callbacks(config)),
        partial(_task, configs.import_paths, len(planned)),
        config,
    )
    # The launcher adds Hydra's own overrides to every job.
    ordered = _in_order(planned, config.hydra.runtime.choices["hydra/launcher"] != "basic")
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
