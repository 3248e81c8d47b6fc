"""A search for a detector's settings on the validation split, stored trial by trial."""

from collections.abc import Sequence
from typing import Any

from esabench.config.composing import Configs
from esabench.config.overrides import key_of, override, partition
from esabench.config.settings import setting
from esabench.console import note, warn
from esabench.errors import require
from esabench.experiments.launch import check_jobs, launch, plan, run_one
from esabench.experiments.search import Space, Values
from esabench.experiments.validation import check_validation
from esabench.files import digest, slug, write_json
from esabench.locks import locked
from esabench.metrics.ranking import HIERARCHY, rank
from esabench.store.records import read_sealed, sealed
from esabench.store.runs import Run

FORMAT = 1

_OWN_KEYS = ("search", "trials", "search_seed")
_KEPT = (*HIERARCHY, "events", "detected_events", "false_alarms")

Trial = dict[str, Any]
"""`values`, `status`, `error`, `metrics`, and the folder of its `run`."""


class Study:
    def __init__(self, configs: Configs, arguments: Sequence[str]) -> None:
        self._configs, (own, self._shared) = configs, partition(arguments, _OWN_KEYS)
        require(
            all(key_of(text) != "split" for text in arguments),
            "tune takes no split=: it searches on the validation split, and runs only the winner on the test set.",
        )
        self.job = job = plan(configs, [self._shared], _OWN_KEYS)[0].job
        has_file = job.name in configs.options("search") and "search" not in map(key_of, own)
        config = configs.resolve("tune", [f"search={job.name}"] * has_file + own)
        self._wanted = setting(config, "trials", int, least=1)
        self._seed = setting(config, "search_seed", int, least=0)
        self.space = Space(setting(config, "search", dict))
        for text in self._shared:  # What the user has set stays as it is.
            self.space.leave_out(key_of(text))
        require(
            self.space.ranges, f"There is nothing to search for {job.name}; add search/{job.name}.yaml to --config-dir."
        )
        check_jobs(plan(configs, [self._overrides(self.space.suggest([], self._seed))]))
        check_validation(job.config, job.evaluation.events)
        key = digest(job.key, self.space.ranges, self._seed)
        self.file = job.results / "studies" / f"{slug(job.place['mission'])}-{slug(job.name)}-{key[:10]}.json"

    def search(self) -> list[Trial]:
        """All its trials, once those that are missing have run."""
        with locked(self.file):
            trials = self._stored()
            if trials:
                note(f"{len(trials)} trials are already in {self.file}.")
            while len(trials) < self._wanted:
                # A failed trial counts as the worst, so that the search turns away from it.
                tried = [(trial["values"], trial["metrics"].get("event_f", 0.0)) for trial in trials[1:]]
                values = self.space.suggest(tried, self._seed) if trials else {}
                note(f"Trial {len(trials)} of 0-{self._wanted - 1}: {describe(values)}")
                planned = plan(self._configs, [[*self._overrides(values), "split=validation"]])
                (run,) = launch(self._configs, planned, check=False)
                outcome = {"status": run.record["status"], "error": run.record.get("error")}
                metrics = {name: run.metrics[name] for name in _KEPT if run.ok}
                folder = run.folder.relative_to(self.job.results).as_posix()
                trials.append({"values": values, **outcome, "metrics": metrics, "run": folder})
                study = {"detector": self.job.name, "space": self.space.ranges, "seed": self._seed, "trials": trials}
                write_json(self.file, sealed(study, FORMAT))
        return trials

    def order(self, trials: Sequence[Trial]) -> list[int]:
        """The trials' numbers, best first: by the hierarchy, and then the earlier one."""
        results = {str(number): trial["metrics"] for number, trial in enumerate(trials)}
        return [int(place.name) for place in rank(results, setting(self.job.config, "tie_decimals", int, least=0))]

    def test(self, winner: Trial) -> Run:
        require(winner["status"] == "ok", f"No trial finished; the first said: {winner['error']}")
        return run_one(self._configs, self._overrides(winner["values"]))

    def _overrides(self, values: Values) -> list[str]:
        return self._shared + [override(f"++{key}", value) for key, value in values.items()]

    def _stored(self) -> list[Trial]:
        study = read_sealed(self.file, FORMAT)
        if study is None and self.file.exists():
            warn(f"{self.file} is damaged, and is made again from the stored runs.")
        return list(study["trials"]) if study else []


def describe(values: Values) -> str:
    parts = [f"{key.removeprefix('detector.')}={value}" for key, value in values.items()]
    return " ".join(parts) or "the detector's own settings"
