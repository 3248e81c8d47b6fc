"""Handing jobs to a launcher, and reading their runs from the store."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from omegaconf import DictConfig, OmegaConf

from esabench.conf_files import built_in_options
from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of
from esabench.console import note
from esabench.dataset.datasets import Datasets
from esabench.errors import EsabenchError, first_line, require
from esabench.experiments.cost_estimate import model_of, rough_cost
from esabench.experiments.worker import LEFT_NO_RUN, JobRunner, run_in_pool
from esabench.pipeline.evaluate import truth_of
from esabench.pipeline.job import Job
from esabench.pipeline.resources.devices import require_device
from esabench.pipeline.run_job import find_or_run, record_lost_job, reuse_run
from esabench.store.runs import StoredRun, open_run

_SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher"
_CLUSTERS = {f"{_SUBMITIT}.LocalLauncher": "local", f"{_SUBMITIT}.SlurmLauncher": "slurm"}


@dataclass(frozen=True, eq=False)
class Planned:
    """A job, with the overrides that made it and the name of its launcher."""

    overrides: list[str]
    job: Job
    launcher: str


class Planner:
    """Makes the jobs of one command. They share their datasets, and force=true computes a shared stage only once."""

    def __init__(self, configs: Configs, other_keys: Iterable[str] = (), command: str | None = None) -> None:
        self._configs, self._other_keys = configs, list(other_keys)
        self._datasets, self._command = Datasets(), command or uuid.uuid4().hex

    def plan(self, overrides: Sequence[str]) -> Planned:
        return self.from_config(overrides, *self._configs.resolve_job(overrides, self._other_keys))

    def from_config(self, overrides: Sequence[str], config: Config, launcher: str) -> Planned:
        """Return the job of overrides whose config is known already."""
        return Planned(list(overrides), Job(config, self._datasets, command=self._command), launcher)


def plan(
    configs: Configs, jobs: Iterable[Sequence[str]], other_keys: Iterable[str] = (), command: str | None = None
) -> list[Planned]:
    """Return a job for each list of overrides."""
    planner = Planner(configs, other_keys, command)
    return [planner.plan(overrides) for overrides in jobs]


def check_jobs(planned: Sequence[Planned]) -> None:
    """Raise if a job's device or settings are invalid, before any data is fetched or resampled."""
    for each in planned:
        if each.launcher in ("basic", "joblib", "submitit_local"):  # Otherwise its GPU is on another machine.
            require_device(each.job.device)
        if not _is_unchanged_built_in(each):
            each.job.check()


def _is_unchanged_built_in(planned: Planned) -> bool:
    """Return whether a job has a built-in detector with default settings. Checking it would only import torch."""
    keys = [key_of(text) for text in planned.overrides]
    has_settings = any(key.startswith(("detector.", "threshold", "metric", "max_", "mission.presets")) for key in keys)
    if has_settings or keys.count("detector") != 1:
        return False
    return any(f"detector={name}" in planned.overrides for name in built_in_options("detector") - {"timeeval"})


def run_one(configs: Configs, overrides: Sequence[str], other_keys: Iterable[str] = ()) -> StoredRun:
    """Return a finished run, or raise its error. It runs in this process, unless a time limit or a launcher is set."""
    (planned,) = plan(configs, [overrides], other_keys)
    check_jobs([planned])
    if planned.job.timeout or "hydra/launcher" in map(key_of, overrides):
        (run,) = launch(configs, [planned])
    else:
        run = find_or_run(planned.job)
    require(run.ok, run.record.error or "")
    return run


def launch(
    configs: Configs, planned: Sequence[Planned], check: bool = True, workers: int | None = None
) -> list[StoredRun]:
    """Return each job's run, finished or failed. Only what is missing is computed.

    With `check`, settings that a detector refuses stop all jobs before any starts; else they fail that one.
    With `workers`, that many processes share the jobs under one progress bar, unless a launcher is named.
    """
    finished = {each: each.job.finished() for each in planned}
    missing = [each for each in planned if finished[each] is None]
    if check:
        check_jobs(missing)
    for each in {(each.job.dataset, str(each.job.evaluation.events)): each for each in missing}.values():
        truth_of(each.job.dataset, each.job.evaluation.events)  # It refuses a selection that the mission lacks.

    runs = {each.job.folder: reuse_run(each.job, run) for each, run in finished.items() if run}
    if runs and not workers:
        note(f"{len(planned) - len(missing)} of {len(planned)} jobs are already finished.")
    # Several jobs may have one run, such as all seeds of a detector that takes no seed.
    distinct = list({each.job.folder: each for each in missing}.values())
    if distinct:
        ordered = _cheapest_first(distinct, in_parallel=distinct[0].launcher != "basic")
        for each, folder in zip(ordered, _launch(configs, ordered, workers)):
            runs[each.job.folder] = open_run(folder) or record_lost_job(each.job, LEFT_NO_RUN)
    return [runs[each.job.folder] for each in planned]


def _cheapest_first(planned: Sequence[Planned], in_parallel: bool) -> list[Planned]:
    """Sort jobs by cost. In parallel, a job that would wait for another job to fit its model goes last."""
    ordered = sorted(planned, key=lambda each: rough_cost(each.job))
    if not in_parallel:
        return ordered
    first_of_model = {model_of(each.job): each for each in reversed(ordered)}
    return sorted(ordered, key=lambda each: first_of_model[model_of(each.job)] is not each)


def _launch(configs: Configs, planned: Sequence[Planned], workers: int | None) -> list[Path]:
    """Return the folder of each job's run."""
    jobs = [each.job for each in planned]
    runner = JobRunner(configs.import_paths, len(jobs), jobs[0].command)
    if not any(key_of(text).startswith("hydra") for text in planned[0].overrides):
        if workers:
            return run_in_pool(jobs, configs.import_paths, workers)
        return [runner.run(job, number) for number, job in enumerate(jobs)]

    config = configs.compose("run", planned[0].overrides)
    cluster = _CLUSTERS.get(config.hydra.launcher._target_)
    if cluster:
        from esabench.experiments.cluster import run_on_cluster

        settings: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
        return run_on_cluster(cluster, settings, jobs, runner)

    launcher = Plugins.instance().instantiate_launcher(
        configs.loader.launcher_context(config), partial(_hydra_task, runner, [job.config for job in jobs]), config
    )
    # Each job's config is known already. The launcher composes one only to find its own folder.
    overrides = [[text for text in each.overrides if key_of(text).startswith("paths.")] for each in planned]
    try:
        results = launcher.launch(overrides, initial_job_idx=0)
    except RuntimeError as error:  # The scheduler or the system ended one of the launcher's own processes.
        raise EsabenchError(
            f"The launcher failed ({first_line(error)}). Finished runs are kept, and the same command does the rest."
        ) from error
    return [result.return_value for result in results]  # This raises what kept even a failure from being stored.


def _hydra_task(runner: JobRunner, configs: Sequence[Config], _: DictConfig) -> Path:
    number = HydraConfig.get().job.num
    return runner.run(runner.job(configs[number]), number)
