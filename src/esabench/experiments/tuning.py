"""A search for a detector's settings on the validation split, stored trial by trial."""

import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from esabench.config.composing import Config, Configs
from esabench.config.overrides import key_of, override, partition
from esabench.config.settings import seed_setting, setting
from esabench.console import note, warn
from esabench.data.formats.times import DAY, iso
from esabench.dataset.dataset import Dataset
from esabench.errors import require
from esabench.experiments.launch import check_jobs, launch, plan, run_one
from esabench.experiments.search import Space, Values
from esabench.files import slug, write_json
from esabench.identity.keys import study_key
from esabench.locks import locked
from esabench.metrics.ranking import HIERARCHY, rank
from esabench.metrics.ratios import Metrics
from esabench.metrics.truth import Selection, Truth
from esabench.pipeline.run_job import reuse_run
from esabench.ranking.standings import Entry
from esabench.store import migrate
from esabench.store.runs import StoredRun
from esabench.store.sealing import read_sealed, sealed

FORMAT = 1

OWN_KEYS = ("search", "trials", "search_seed", "held_out", "collection", "seeds")
_STORED_METRICS = (*HIERARCHY, "events", "detected_events", "false_alarms")
_ENOUGH_EVENTS = 10


@dataclass(frozen=True)
class Trial:
    values: Values
    status: str
    error: str | None
    metrics: Metrics
    """The means over its seeds. Empty if it failed."""
    run: str
    """Its run's folder, inside the results; with several seeds, the first one's."""


class Study:
    def __init__(self, configs: Configs, arguments: Sequence[str]) -> None:
        require(
            all(key_of(text) != "split" for text in arguments),
            "tune takes no split=: it searches on the validation split, and runs only the winner on the test set.",
        )
        own, self._shared = partition(arguments, OWN_KEYS)
        self._configs, self._command = configs, uuid.uuid4().hex
        name = configs.resolve("run", self._shared, OWN_KEYS)["detector"]["name"]
        if name in configs.options("search") and "search" not in map(key_of, own):
            own.insert(0, f"search={name}")
        config = configs.resolve("tune", _replacing_ranges(own))
        self._trial_count = setting(config, "trials", int, least=1)
        self._seed = setting(config, "search_seed", int, least=0)
        self.seeds = _seeds(config)
        require(not self.seeds or "seed" not in map(key_of, self._shared), "Give seed= or seeds=, and not both.")

        self.space = Space(setting(config, "search", dict))
        for text in self._shared:  # What the user has set stays as it is.
            self.space.leave_out(key_of(text))
            self.space.leave_out(f"detector.{key_of(text)}")
        if "threshold" in map(key_of, self._shared):  # The search file is for the threshold that this one replaces.
            for key in [key for key in self.space.ranges if key.startswith("detector.threshold.")]:
                if key.replace("detector.", "search.", 1) not in map(key_of, own):
                    self.space.leave_out(key)
        require(self.space.ranges, f"There is nothing to search for {name}; add search/{name}.yaml to --config-dir.")
        self._prepare(config)

    def _prepare(self, config: Config) -> None:
        """Check that the search can run. Set `job`, the detector with its default settings, and the study's `file`."""
        self.job = plan(self._configs, [self._shared])[0].job
        check_jobs(plan(self._configs, [self._overrides(self.space.suggest([], self._seed))]))
        _check_validation(self.job.config, self.job.evaluation.events)
        self.file = self._file_for(self.job.key)

    def _file_for(self, run_key: str, data_name: str | None = None) -> Path:
        key = study_key(run_key, self.space.ranges, self._seed, self.seeds)
        title = f"{slug(data_name or self.job.place.mission)}-{slug(self.job.name)}"
        return self.job.results / "studies" / f"{title}-{key[:10]}.json"

    def search(self) -> list[Trial]:
        """Run the trials that are missing or have failed, and return all trials."""
        with locked(self.file):
            trials = self._stored()
            if trials:
                note(f"{len(trials)} trials are already in {self.file}.")
            for number, trial in enumerate(trials):
                # Asking for a finished run again costs nothing, unless its code has changed.
                if trial.status != "ok" or (self.job.results / trial.run).exists():
                    trials[number] = self._run(trial.values)
                    self._save(trials)
            while len(trials) < self._trial_count:
                # A failed trial counts as the worst, so that the search turns away from it.
                tried = [(trial.values, trial.metrics.get("event_f", 0.0)) for trial in trials[1:]]
                values = self.space.suggest(tried, self._seed) if trials else {}
                note(f"Trial {len(trials)} of 0-{self._trial_count - 1}: {describe(values)}")
                trials.append(self._run(values))
                self._save(trials)
        return trials

    def _run(self, values: Values) -> Trial:
        lines = [[*line, "split=validation"] for line in self._for_each_seed(values)]
        runs = []
        for planned in plan(self._configs, lines, command=self._command):
            run = planned.job.finished()
            runs += [reuse_run(planned.job, run)] if run else launch(self._configs, [planned], check=False)
        entry = Entry("", list({run.folder: run for run in runs}.values()))  # A detector may take no seed.
        metrics = {name: entry.metrics[name] for name in _STORED_METRICS} if entry.ok else {}
        reported = next((run for run in runs if not run.ok), runs[0])
        folder = runs[0].folder.relative_to(self.job.results).as_posix()
        return Trial(values, reported.record.status, reported.record.error, metrics, folder)

    def _for_each_seed(self, values: Values) -> list[list[str]]:
        """Return the overrides of each of a trial's jobs."""
        return [[*self._overrides(values), f"seed={seed}"] for seed in self.seeds] or [self._overrides(values)]

    def order(self, trials: Sequence[Trial]) -> list[int]:
        """Return the trials' numbers, best first by the five aspects. Of two tied trials, the earlier wins."""
        results = {str(number): trial.metrics for number, trial in enumerate(trials)}
        return [int(place.name) for place in rank(results, setting(self.job.config, "tie_decimals", int, least=0))]

    def test(self, winner: Trial) -> list[StoredRun]:
        """Return the runs of a trial's settings on the test set, one for each seed."""
        require(winner.status == "ok", f"No trial finished; the first said: {winner.error}")
        return [run_one(self._configs, line) for line in self._for_each_seed(winner.values)]

    def _overrides(self, values: Values) -> list[str]:
        return self._shared + [override(f"++{key}", value) for key, value in values.items()]

    def _stored(self) -> list[Trial]:
        migrate.adopt_study(self.file, map(self._file_for, self.job.store.run_keys()))
        study = read_sealed(self.file, FORMAT)
        if study is None and self.file.exists():
            warn(f"{self.file} is damaged, and is made again from the stored runs.")
        if study is None or self.job.forced_by:
            return []
        return [Trial(**trial) for trial in study["trials"]]

    def _save(self, trials: Sequence[Trial]) -> None:
        study = {"detector": self.job.name, "space": self.space.ranges, "seed": self._seed}
        write_json(self.file, sealed(study | {"trials": [asdict(trial) for trial in trials]}, FORMAT))


def _check_validation(config: Config, events: Selection) -> None:
    """Refuse a validation part without events, and warn of one with few. `config` is the test split's."""
    data = Dataset(config)
    grid, start = data.grids.grid.part(data.training_rows), data.split.validation_start

    def truth(start: int) -> Truth:
        return Truth(data.catalog, data.scored, min(start, grid.end), grid.end, events)

    whole = truth(grid.start)
    # An event counts from a date on if any of its rows starts after it.
    latest = np.sort(-whole.earliest_by_event(whole.rows, -whole.rows.start))
    advice = f"the training rows hold only {len(latest)} in all"
    if len(latest) >= _ENOUGH_EVENTS:
        date = int(latest[-_ENOUGH_EVENTS]) // DAY * DAY
        date = date if date > grid.start else int(grid.times(grid.row_until(latest[-_ENOUGH_EVENTS])))
        advice = f"mission.validation_start={iso(date).removesuffix('T00:00:00')} gives {len(truth(date))} events"
    require(start is not None, f"tune needs mission.validation_start; {advice}.")
    count = len(truth(int(grid.times(grid.row_from(start or 0)))))
    require(count, f"The validation part holds no selected event, so there is nothing to tune on; {advice}.")
    if count < _ENOUGH_EVENTS:
        warn(f"The validation part holds only {count} selected events, so the winner owes much to luck; {advice}.")


def _seeds(config: Config) -> list[int]:
    given = setting(config, "seeds", list, int, optional=True)
    seeds = [given] if isinstance(given, int) else given or []
    return list(dict.fromkeys(int(seed_setting({"seed": seed}) or 0) for seed in seeds))


def describe(values: Values) -> str:
    """Return a trial's settings as a user would type them."""
    parts = [f"{key.removeprefix('detector.')}={value}" for key, value in values.items()]
    return " ".join(parts) or "the detector's own settings"


def _replacing_ranges(arguments: Sequence[str]) -> list[str]:
    """Return the arguments so that a list of choices replaces a range, which Hydra would refuse to merge it into."""
    overrides = []
    for text in arguments:
        if key_of(text).startswith("search.") and text.partition("=")[2].startswith("["):
            overrides.append(f"++{key_of(text)}=null")
            text = f"++{text.lstrip('+')}"
        overrides.append(text)
    return overrides
