"""A search across a collection: the trials see some of its series, and only the winner sees the others."""

import copy
from collections.abc import Sequence

import numpy as np

from esabench.config.composing import Config
from esabench.config.overrides import override
from esabench.config.settings import setting
from esabench.console import note
from esabench.errors import listing, require
from esabench.experiments.collection import CollectedSeries, Collection, jobs_on
from esabench.experiments.launch import Planned, Planner, check_jobs, launch
from esabench.experiments.search import Values
from esabench.experiments.tuning import Study, Trial
from esabench.files import digest
from esabench.ranking.leaderboard import leaderboards
from esabench.ranking.standings import standings
from esabench.store.runs import StoredRun

_TRIAL_RUNS = "studies/runs"  # Inside the results, but apart from the runs that are ranked.


class CollectionStudy(Study):
    def _prepare(self, config: Config) -> None:
        self._collection = Collection(self._configs, config, self._shared)
        self._planner = Planner(self._configs, command=self._command)
        share = setting(config, "held_out", float)
        require(0 < share < 1, f"held_out must lie between 0 and 1, not {share}.")
        self.tuned_on, self.held_out = split_series(self._collection.members(), share, self._seed)
        note(f"Tuning on {len(self.tuned_on)} series, and holding out {len(self.held_out)}.")

        own = self._jobs({}, self.tuned_on)
        self.job = own[0].job
        check_jobs(self._jobs(self.space.suggest([], self._seed), self.tuned_on[:1]))
        self.file = self._file_for(" ".join(each.job.key for each in own), self._collection.name)

    def _jobs(self, values: Values, members: list[CollectedSeries], *more: str) -> list[Planned]:
        templates = [["mission=custom", *line, *more] for line in self._for_each_seed(values)]
        return jobs_on(self._planner, self._collection, members, templates)

    def _run(self, values: Values) -> Trial:
        results = override("paths.results", str(self.job.results / _TRIAL_RUNS))
        planned = self._jobs(values, self.tuned_on, results)
        runs = launch(self._configs, planned, check=False, workers=self._collection.workers)
        failed = [run.record for run in runs if not run.ok]
        if failed:  # A score on the other series would flatter it, and draw the search towards it.
            names = listing(dict.fromkeys(record.part_of.series for record in failed if record.part_of), 8)
            return Trial(values, failed[0].status, f"It failed on {names}: {failed[0].error}", {}, _TRIAL_RUNS)
        (board,) = leaderboards(standings(runs))
        (pooled,) = board.contestants
        require(any(series.events for series in board.series), "The series to tune on hold no event; lower held_out.")
        metrics = pooled.aspects(board.beta) | {"false_alarms": pooled.total("false_alarms"), "failed": pooled.failed}
        return Trial(values, "ok", None, metrics, _TRIAL_RUNS)

    def order(self, trials: Sequence[Trial]) -> list[int]:
        """Return the trials' numbers, best first. Those that failed on fewer series come before all others."""
        return sorted(super().order(trials), key=lambda number: trials[number].metrics.get("failed", np.inf))

    def test_held_out(self, winner: Trial) -> list[StoredRun]:
        """Return the winner's runs on the series that no trial has seen. They form a leaderboard of their own."""
        require(winner.status == "ok", f"No trial finished; the first said: {winner.error}")
        held_out = copy.copy(self._collection)
        held_out.name += f"-held-out-{digest([member.name for member in self.held_out])[:4]}"
        templates = [["mission=custom", *line] for line in self._for_each_seed(winner.values)]
        planned = jobs_on(self._planner, held_out, self.held_out, templates)
        return launch(self._configs, planned, workers=self._collection.workers)


def split_series(
    members: list[CollectedSeries], held_out: float, seed: int
) -> tuple[list[CollectedSeries], list[CollectedSeries]]:
    """Return the series to tune on and those to hold out, drawn at random and evenly from each group."""
    require(len(members) > 1, "tune holds out whole series, so it needs a collection of at least two.")
    shuffled = [members[position] for position in np.random.default_rng(seed).permutation(len(members))]
    by_group = sorted(shuffled, key=lambda member: member.description.group)
    count = min(max(round(held_out * len(members)), 1), len(members) - 1)
    held = {by_group[position].name for position in np.arange(count) * len(members) // count}
    return [each for each in members if each.name not in held], [each for each in members if each.name in held]
