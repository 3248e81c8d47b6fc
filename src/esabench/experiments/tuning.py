"""A search for one detector's settings: what each trial runs, and what its study keeps. trials.py runs them."""

from collections.abc import Generator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from esabench.config import components
from esabench.config.composing import Config, Configs, keys_of
from esabench.config.overrides import key_of, override, partition
from esabench.config.settings import seeds_setting, setting
from esabench.console import note, warn
from esabench.errors import require
from esabench.experiments.launch import Planned, Planner, check_jobs
from esabench.experiments.outcome import outcome_of
from esabench.experiments.search import Space, Values, describe, ranges_in
from esabench.experiments.studies import best_first, objective_of, read_study, storage_at, write_study
from esabench.experiments.validation import validation_parts
from esabench.files import slug
from esabench.identity.keys import study_key
from esabench.metrics.registry import SAMPLE_METRICS
from esabench.pipeline.job import BUDGET
from esabench.ranking.objective import Objective
from esabench.store import migrate
from esabench.store.runs import StoredRun

OWN_KEYS = keys_of("tune")
# Inside the results, but apart from the runs that are ranked.
POOLED_RUNS, _SHORT_RUNS = "studies/runs", "studies/short_runs"
_RUNGS, _REDUCTION = (1, 3, 9), 3  # After this many epochs, the best third of the trials goes on.

Steps = Generator[list[Planned], list[StoredRun], None]
"""A trial under way. It yields the jobs that it needs next, and is sent their runs."""


class Search:
    workers: int | None = None
    """How many processes run its jobs if no launcher is named. With None, the GPUs decide."""

    def __init__(self, configs: Configs, arguments: Sequence[str], command: str) -> None:
        require(
            all(key_of(text) != "split" for text in arguments),
            "tune takes no split=: it searches on the validation split, and runs only the winner on the test set.",
        )
        own, shared = partition(arguments, OWN_KEYS)
        self._label, self._shared = partition(shared, ("label",))  # It names the winner alone.
        own = [text for text in own if text != "search=null"]  # That is the default, but Hydra refuses it as typed.
        self._configs, self._planner = configs, Planner(configs, OWN_KEYS, command)
        name = configs.resolve("run", self._shared, OWN_KEYS)["detector"]["name"]
        if name in configs.options("search") and "search" not in map(key_of, own):
            own.insert(0, f"search={name}")
        self.config = config = configs.resolve("tune", _replacing_ranges(own))
        self.trial_count = setting(config, "trials", int, least=1)
        self._seed, self._seeds = setting(config, "search_seed", int, least=0), seeds_setting(config, self._shared)
        self._folds, self._prunes = setting(config, "folds", int, least=1), setting(config, "prune", bool)
        self._rank_by = setting(config, "rank_by", str, optional=True)
        self.objective = objective_of(config)
        ranges = _left_to_search(ranges_in(setting(config, "search", dict)), own, self._shared)
        self.space = Space(_judged_by(self.objective, ranges, name))
        require(self.space.ranges, f"There is nothing to search for {name}; add search/{name}.yaml to --config-dir.")
        self._prepare(config, self.space.suggest([], self._seed, optuna.study.StudyDirection.MAXIMIZE))
        self.job = self.example.job
        self.objective.require_computed(self.job.metric_configs)

    def _prepare(self, config: Config, drawn: Values) -> None:
        """Check that the search can run. Set `example`, a job with the detector's own settings, `where` and `file`."""
        self.example = self._planner.plan(self._shared)
        check_jobs([self._planner.plan(self._lines(drawn)[0])])
        self._parts = validation_parts(self.example.job, self._folds)
        self.where = f"{self._folds} folds of the training rows" if self._folds > 1 else "the validation split"
        self.file = self._file_for(self.example.job.key)

    def _file_for(self, run_key: str, data_name: str | None = None) -> Path:
        job, options = self.example.job, {"folds": self._folds} if self._folds > 1 else {}
        options |= {"rank_by": self._rank_by} if self._rank_by else {}
        key = study_key(run_key, self.space.ranges, self._seed, self._seeds, options)
        return job.results / "studies" / f"{slug(data_name or job.place.mission)}-{slug(job.name)}-{key[:10]}.journal"

    def _lines(self, values: Values, *more: str) -> list[list[str]]:
        """Return the overrides of a job with these settings, for each seed."""
        line = [*self._shared, *(override(f"++{key}", value) for key, value in values.items()), *more]
        return [[*line, f"seed={seed}"] for seed in self._seeds] or [line]

    def _stored_in(self, folder: str) -> str:
        return override("paths.results", str(self.example.job.results / folder))

    def _trial_jobs(self, values: Values, *more: str) -> list[Planned]:
        apart = [self._stored_in(POOLED_RUNS)] if self._folds > 1 else []
        return [self._planner.plan(line) for part in self._parts for line in self._lines(values, *part, *apart, *more)]

    def test_jobs(self, values: Values) -> list[Planned]:
        """Return the jobs that run some settings on data that no trial has seen."""
        return [self._planner.plan(line) for line in self._lines(values, *self._label)]

    def open(self) -> None:
        """Open or create `study`, whose lock the caller holds. Trials that must run again become running ones."""
        migrate.adopt_study(map(self._file_for, self.job.store.run_keys()))
        stored = read_study(self.file)
        trials = stored.trials if stored and not self.job.forced_by else []
        if trials:
            note(f"{len(trials)} trials are already in {self.file}.")
        states = {TrialState.FAIL} if self._prunes else {TrialState.FAIL, TrialState.PRUNED}
        if any(map(self._is_stale, trials)):
            states |= {TrialState.COMPLETE, TrialState.PRUNED}
        attributes = {"detector": self.job.name, "space": self.space.ranges, "seed": self._seed, "where": self.where}
        attributes |= {"rank_by": self._rank_by, "tie_decimals": setting(self.job.config, "tie_decimals", int, least=0)}
        # Optuna cannot change a trial that has ended, or append to a line that a full disk has cut short.
        is_whole = trials and self.file.exists() and self.file.read_bytes().endswith(b"\n")
        if not is_whole or any(trial.state in states for trial in trials):
            trials = [self._begun(trial.params) if trial.state in states else trial for trial in trials]
            write_study(self.file, attributes, trials)
        self._storage = storage_at(self.file)
        pruner = optuna.pruners.SuccessiveHalvingPruner(_RUNGS[0], _REDUCTION)
        self.study = optuna.load_study(study_name=None, storage=self._storage, pruner=pruner)
        self.study.set_user_attr("tie_decimals", attributes["tie_decimals"])
        self._unfinished = [number for number, trial in enumerate(trials) if trial.state == TrialState.RUNNING]

    def _begun(self, values: Values) -> FrozenTrial:
        return self.space.trial(values, TrialState.RUNNING)

    def _is_stale(self, trial: FrozenTrial) -> bool:
        """Return whether a complete trial would now end otherwise, as when its plug-in's data file has changed."""
        folder = trial.user_attrs.get("run")
        if trial.state != TrialState.COMPLETE or not folder or not (self.job.results / folder).exists():
            return False
        runs = [each.job.finished() for each in self._trial_jobs(trial.params)]
        return not all(runs) or outcome_of([run for run in runs if run], self.objective).value != trial.value

    @property
    def trials_to_start(self) -> int:
        trials = self.study.get_trials(deepcopy=False)
        queued = sum(trial.state == TrialState.WAITING for trial in trials)
        return len(self._unfinished) + queued + max(self.trial_count - len(trials), 0)

    def next_trial(self) -> optuna.Trial:
        """Return a trial that was cut short, or else one that the user has enqueued, or else a new one."""
        if not self._unfinished:
            trials = self.study.get_trials(deepcopy=False)
            values = self.space.suggest(trials, self._seed, self.study.direction) if trials else {}
            if waiting := [trial for trial in trials if trial.state == TrialState.WAITING]:
                return self._start_enqueued(waiting[0], values)
            self.study.add_trial(self._begun(values))
            self._unfinished.append(self.study.get_trials(deepcopy=False, states=[TrialState.RUNNING])[-1].number)
        return optuna.Trial(self.study, self._id_of(self._unfinished.pop(0)))

    def _start_enqueued(self, trial: FrozenTrial, drawn: Values) -> optuna.Trial:
        """Start the first waiting trial. Optuna would store a value outside the space, and later refuse to copy it."""
        given = trial.system_attrs.get("fixed_params", {})
        inside = {key: value for key, value in given.items() if self.space.holds(key, value)}
        if outside := {key: value for key, value in given.items() if key not in inside}:
            warn(
                f"Trial {trial.number} runs without the enqueued {describe(outside)}, which is outside the search "
                f"space. Its keys are {', '.join(self.space.ranges)}.",
                of_run=False,
            )
        self._storage.set_trial_system_attr(self._id_of(trial.number), "fixed_params", drawn | inside)
        return self.study.ask(self.space.distributions)

    def _id_of(self, number: int) -> int:
        study_id = self._storage.get_study_id_from_name(self.study.study_name)
        return self._storage.get_trial_id_from_study_id_trial_number(study_id, number)

    def steps(self, trial: optuna.Trial) -> Steps:
        """Run a trial to its end: a short training for each rung that it has not passed, and then the whole one.

        Each is a job of its own, from the first epoch on, so the whole one is exactly what `esabench run` gives.
        """
        passed = self.study.get_trials(deepcopy=False)[trial.number].intermediate_values
        most = trial.params.get("detector.model.max_epochs", self._epochs_to_prune)
        rungs = [rung for rung in _RUNGS if self._epochs_to_prune and _REDUCTION * rung <= most and rung not in passed]
        for rung in [*rungs, None]:
            short = [f"max_epochs={rung}", "keep_model=false", self._stored_in(_SHORT_RUNS)] if rung else []
            runs = yield self._trial_jobs(trial.params, *short)
            if trial.number == 0 and runs[0].ok:
                self.objective.require_among(runs[0].metrics)
            outcome = outcome_of(runs, self.objective)
            if rung is None or outcome.is_lost:
                state = TrialState.FAIL if outcome.error else TrialState.COMPLETE
                break
            trial.report(float("nan") if outcome.value is None else outcome.value + self._tie_break(runs), rung)
            if trial.should_prune() and trial.params:  # The detector's own settings always finish.
                state = TrialState.PRUNED
                break
        ending: dict[str, Any] = {"status": outcome.status, "error": outcome.error, "metrics": outcome.metrics}
        if state == TrialState.PRUNED:
            ending |= {"status": f"pruned after {rung} epoch{'' if rung == 1 else 's'}", "error": None}
        else:
            ending["run"] = runs[0].folder.relative_to(self.job.results).as_posix()
        for name, value in ending.items():
            trial.set_user_attr(name, value)
        self.study.tell(trial, outcome.value if state == TrialState.COMPLETE else None, state)

    def _tie_break(self, runs: Sequence[StoredRun]) -> float:
        """Return a billionth of the mean VUS-PR. On few events most short trainings tie, and no tied one is pruned."""
        mean = sum(run.metrics.get("vus_pr") or 0 for run in runs) / len(runs)
        return 1e-9 * (mean if self.objective.higher_is_better else -mean)

    @cached_property
    def _epochs_to_prune(self) -> int:
        """The model's `max_epochs`. It is 0 with prune=false, without epochs, or if all trials share one model."""
        trains_anew = any(key.startswith("detector.model.") for key in self.space.ranges)
        if not (self._prunes and trains_anew and "max_epochs" in components.parameters_of(self.job.detector["model"])):
            return 0
        model = self.job.detector["model"]
        epochs = model.get("max_epochs", components.parameters_of(model)["max_epochs"].default)
        return epochs if isinstance(epochs, int) else 0

    @property
    def winner(self) -> FrozenTrial | None:
        return next((trial for trial in best_first(self.study) if trial.state == TrialState.COMPLETE), None)


def _left_to_search(ranges: dict[str, Any], own: Sequence[str], shared: Sequence[str]) -> dict[str, Any]:
    """Return the ranges without the keys that the user has set."""
    fixed = {prefix + key_of(text) for text in shared for prefix in ("", "detector.")}
    fixed |= {f"detector.model.{key}" for key in BUDGET if key in fixed and f"{key}=null" not in shared}
    if "threshold" in fixed:  # The search file is for the threshold that this one replaces.
        typed = {key_of(text).replace("search.", "detector.", 1) for text in own}
        fixed |= {key for key in ranges if key.startswith("detector.threshold.") and key not in typed}
    return {key: allowed for key, allowed in ranges.items() if key not in fixed}


def _judged_by(objective: Objective, ranges: dict[str, Any], detector: str) -> dict[str, Any]:
    """Return only the model's ranges if the metric reads only scores: the winner's other values would be random.

    If the model has none, all trials tie in that metric, and the five aspects choose among the others.
    """
    metric = SAMPLE_METRICS.get(objective.name)
    of_model = {key: allowed for key, allowed in ranges.items() if key.startswith("detector.model.")}
    if not (metric and metric.needs == "scores" and 0 < len(of_model) < len(ranges)):
        return ranges
    note(f"{objective.title} judges scores, not alarms, so {detector} keeps its threshold and its post-processing.")
    return of_model


def _replacing_ranges(arguments: Sequence[str]) -> list[str]:
    """Return the arguments so that a list of choices replaces a range, which Hydra would refuse to merge it into."""
    overrides = []
    for text in arguments:
        if key_of(text).startswith("search.") and text.partition("=")[2].startswith("["):
            overrides.append(f"++{key_of(text)}=null")
            text = f"++{text.lstrip('+')}"
        overrides.append(text)
    return overrides
