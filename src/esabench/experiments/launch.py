"""Handing jobs to a launcher, and reading their runs from the store."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from joblib import effective_n_jobs
from omegaconf import DictConfig, OmegaConf

from esabench.conf_files import built_in_options
from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of
from esabench.config.settings import setting
from esabench.console import note, progress
from esabench.dataset.datasets import Datasets
from esabench.errors import EsabenchError, first_line, require
from esabench.experiments.cost_estimate import model_of, rough_cost
from esabench.experiments.pool import LocalPool, Pool
from esabench.experiments.worker import LEFT_NO_RUN, JobRunner
from esabench.pipeline.evaluate import truth_of
from esabench.pipeline.job import Job
from esabench.pipeline.resources.devices import gpu_count, require_device
from esabench.pipeline.run_job import find_or_run, record_lost_job, reuse_run
from esabench.ranking.current import label_key
from esabench.ranking.own_settings import as_text
from esabench.store.labels import write_label, write_own_settings
from esabench.store.runs import StoredRun, open_run
from esabench.threads import thread_count

_SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher"
_CLUSTERS = {f"{_SUBMITIT}.LocalLauncher": "local", f"{_SUBMITIT}.SlurmLauncher": "slurm"}
_ON_THIS_MACHINE = (
    "hydra._internal.core_plugins.basic_launcher.BasicLauncher",
    "hydra_plugins.hydra_joblib_launcher.joblib_launcher.JoblibLauncher",
)
# At once. A search learns only from trials that have ended, so starting all of them together would make it random.
_TRIALS_ON_A_GPU, _TRIALS_ON_A_CLUSTER = 2, 8


@dataclass(frozen=True, eq=False)
class Planned:
    """A job, with the overrides that made it and the name of its launcher."""

    overrides: list[str]
    job: Job
    launcher: str
    own_config: Config | None = None
    """For a plug-in, the config that the job would have with the detector's own settings."""

    def note_names(self, run: StoredRun) -> StoredRun:
        """Store what the entry of this job's run is named by, and return the run."""
        if self.job.label is not None:
            write_label(run, label_key(run), self.job.label)
        if self.own_config:
            write_own_settings(run, as_text(self.own_config))
        return run


class Planner:
    """Makes the jobs of one command. They share their datasets, and force=true computes a shared stage only once."""

    def __init__(self, configs: Configs, other_keys: Iterable[str] = (), command: str | None = None) -> None:
        self._configs, self._other_keys = configs, list(other_keys)
        self._datasets, self._command = Datasets(), command or uuid.uuid4().hex

    def plan(self, overrides: Sequence[str], objects: Mapping[str, object] | None = None) -> Planned:
        config, launcher = self._configs.resolve_job(overrides, self._other_keys)
        job = Job(config, self._datasets, objects, self._command)
        return Planned(list(overrides), job, launcher, self._configs.own_config(job.name, overrides))

    def like(self, example: Planned, overrides: Sequence[str], config: Config) -> Planned:
        """Return a job of the example's detector, whose config is known already."""
        return replace(example, overrides=list(overrides), job=Job(config, self._datasets, command=self._command))


def plan(
    configs: Configs, jobs: Iterable[Sequence[str]], other_keys: Iterable[str] = (), command: str | None = None
) -> list[Planned]:
    """Return a job for each list of overrides."""
    planner = Planner(configs, other_keys, command)
    return [planner.plan(overrides) for overrides in jobs]


def require_own_labels(jobs: Iterable[Job], advice: str) -> None:
    """Raise if one label would go to several detectors."""
    named: dict[str, str] = {}
    for job in jobs:
        if job.label and named.setdefault(job.label, job.name) != job.name:
            raise EsabenchError(
                f"The label '{job.label}' would name both {named[job.label]} and {job.name}; {advice}, "
                "or put ${detector.name} in it."
            )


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
        run = planned.note_names(find_or_run(planned.job))
    require(run.ok, run.record.error or "")
    return run


class Batch:
    """Some jobs, with the runs that they have so far. `missing` lists those that must be computed, cheapest first.

    With `check`, settings that a detector refuses stop all jobs before any starts; else they fail that one.
    """

    def __init__(self, planned: Sequence[Planned], check: bool = True) -> None:
        self._planned = planned
        finished = {each: each.job.finished() for each in planned}
        missing = [each for each in planned if finished[each] is None]
        self.found = len(planned) - len(missing)
        if check:
            check_jobs(missing)
        for each in {(each.job.dataset, str(each.job.evaluation.events)): each for each in missing}.values():
            truth_of(each.job.dataset, each.job.evaluation.events)  # It refuses a selection that the mission lacks.
        stored = {each: reuse_run(each.job, run) for each, run in finished.items() if run}
        self._runs = {each.job.folder: each.note_names(run) for each, run in stored.items()}
        # Several jobs may have one run, such as all seeds of a detector that takes no seed.
        self._waiting = {each.job.folder: each for each in missing}
        self.missing = sorted((each.job for each in self._waiting.values()), key=rough_cost)

    def add(self, job: Job, folder: Path) -> None:
        """Take the run of a job that has ended."""
        run = open_run(folder) or record_lost_job(job, LEFT_NO_RUN)
        self._runs[job.folder] = self._waiting[job.folder].note_names(run)
        self.missing.remove(job)

    def finish_in(self, pool: Pool) -> None:
        """Run the missing jobs, under one progress bar if they draw none of their own."""
        if not self.missing:
            return
        count, has_bar = len(self.missing), isinstance(pool, LocalPool) and pool.runner.is_quiet
        pool.submit(_fits_first(self.missing) if pool.size > 1 else self.missing)
        with progress(f"{count:,} jobs", count) if has_bar else nullcontext() as task:
            while self.missing:
                for job, folder in pool.wait().items():
                    self.add(job, folder)
                    if task:
                        task.advance(1, job.place.mission)

    @property
    def runs(self) -> list[StoredRun]:
        """Each job's run, finished or failed, once none is missing."""
        return [self._runs[each.job.folder] for each in self._planned]


def launch(configs: Configs, planned: Sequence[Planned], workers: int | None = None) -> list[StoredRun]:
    """Return each job's run, finished or failed. Only what is missing is computed.

    With `workers`, that many processes share the jobs under one progress bar, unless a launcher is named.
    """
    batch = Batch(planned)
    if batch.found and not workers:
        note(f"{batch.found} of {len(planned)} jobs are already finished.")
    if batch.missing:
        with closing(pool_for(configs, planned[0], workers, len(batch.missing))) as pool:
            batch.finish_in(pool)
    return batch.runs


def _fits_first(jobs: Sequence[Job]) -> list[Job]:
    """Return the jobs with those last that would wait for another job to fit their model."""
    first_of_model = {model_of(job): job for job in reversed(jobs)}
    return sorted(jobs, key=lambda job: first_of_model[model_of(job)] is not job)


def pool_for(configs: Configs, example: Planned, workers: int | None, job_count: int | None = None) -> Pool:
    """Return the pool for a command's jobs, given one of them. A search has no `job_count`, and its jobs are quiet."""
    runner = JobRunner(configs.import_paths, example.job.command, job_count)
    if "hydra/launcher" in map(key_of, example.overrides) or example.launcher != "basic":
        config = configs.compose("run", example.overrides)
        settings: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
        cluster = _CLUSTERS.get(settings["_target_"])
        if cluster:
            from esabench.experiments.cluster import ClusterPool

            size = _TRIALS_ON_A_CLUSTER if cluster == "slurm" else min(_TRIALS_ON_A_CLUSTER, thread_count())
            if "hydra.launcher.array_parallelism" in map(key_of, example.overrides):
                size = setting(settings, "array_parallelism", int, least=1)
            return ClusterPool(cluster, settings, runner, size)
        if settings["_target_"] not in _ON_THIS_MACHINE:
            return _HydraPool(configs, config, example, runner)
        require(settings.get("n_jobs") != 0, "hydra.launcher.n_jobs must not be 0; give a number of workers, or -1.")
        size = effective_n_jobs(setting(settings, "n_jobs", int, optional=True))
    else:
        size = workers or (1 if job_count == 1 else _workers_for_gpus(example.job, is_search=job_count is None))
    size = min(size, job_count or size)
    is_quiet = bool(workers) or size > 1 or job_count is None
    return LocalPool(size, replace(runner, job_count=None if workers else job_count, is_quiet=is_quiet))


def _workers_for_gpus(job: Job, is_search: bool) -> int:
    """Return a worker for each of several GPUs, or two for a search if the cores allow it. Otherwise return 1."""
    gpus = gpu_count() if job.device == "auto" else 0
    if gpus < 2:
        return 1
    return max(gpus, min(_TRIALS_ON_A_GPU * gpus, thread_count())) if is_search else gpus


class _HydraPool:
    """Any other of Hydra's launchers. It takes all waiting jobs at once, and answers when the last has ended."""

    size = 1

    def __init__(self, configs: Configs, config: DictConfig, example: Planned, runner: JobRunner) -> None:
        self._context, self._config, self._runner = configs.loader.launcher_context(config), config, runner
        # Each job's config is known already. The launcher composes one only to find its own folder.
        self._overrides = [text for text in example.overrides if key_of(text).startswith("paths.")]
        self._jobs: list[Job] = []

    def submit(self, jobs: Sequence[Job]) -> None:
        self._jobs += jobs

    def wait(self) -> dict[Job, Path]:
        jobs, self._jobs = self._jobs, []
        task = partial(_hydra_task, self._runner, [job.config for job in jobs])
        launcher = Plugins.instance().instantiate_launcher(self._context, task, self._config)
        try:
            results = launcher.launch([self._overrides] * len(jobs), initial_job_idx=0)
        except RuntimeError as error:  # The scheduler or the system ended one of the launcher's own processes.
            raise EsabenchError(
                f"The launcher failed ({first_line(error)}). Finished runs are kept; the same command does the rest."
            ) from error
        # This raises what kept even a failure from being stored.
        return {job: result.return_value for job, result in zip(jobs, results)}

    def close(self) -> None:
        pass


def _hydra_task(runner: JobRunner, configs: Sequence[Config], _: DictConfig) -> Path:
    number = HydraConfig.get().job.num
    return runner.run(runner.job(configs[number]), number)
