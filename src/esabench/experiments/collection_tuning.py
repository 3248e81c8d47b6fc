"""A search across a collection: the trials see some of its series, and only the winner sees the others."""

import copy

import numpy as np

from esabench.config.composing import Config
from esabench.config.settings import setting
from esabench.console import note
from esabench.errors import require
from esabench.experiments.collection import CollectedSeries, Collection, jobs_on
from esabench.experiments.launch import Planned, check_jobs
from esabench.experiments.search import Values
from esabench.experiments.tuning import POOLED_RUNS, Search
from esabench.files import digest


class CollectionSearch(Search):
    def _prepare(self, config: Config, drawn: Values) -> None:
        require(self._folds == 1, "folds= does not go with collection=, where tune holds out whole series.")
        self._collection = Collection(self._configs, config, self._shared)
        share = setting(config, "held_out", float)
        require(0 < share < 1, f"held_out must lie between 0 and 1, not {share}.")
        self._tuned_on, self._held_out = split_series(self._collection.members(), share, self._seed)
        note(f"Tuning on {len(self._tuned_on)} series, and holding out {len(self._held_out)}.")

        own = self._jobs(self._collection, self._tuned_on, {})
        check_jobs(self._jobs(self._collection, self._tuned_on[:1], drawn))
        self.example, self.where, self.workers = own[0], f"{len(self._tuned_on)} series", self._collection.workers
        self.file = self._file_for(" ".join(each.job.key for each in own), self._collection.name)

    def _jobs(
        self, collection: Collection, members: list[CollectedSeries], values: Values, *more: str
    ) -> list[Planned]:
        templates = [["mission=custom", *line] for line in self._lines(values, *more)]
        return jobs_on(self._planner, collection, members, templates)

    def _trial_jobs(self, values: Values, *more: str) -> list[Planned]:
        return self._jobs(self._collection, self._tuned_on, values, self._stored_in(POOLED_RUNS), *more)

    def test_jobs(self, values: Values) -> list[Planned]:
        """Return the jobs on the series that no trial has seen. They form a leaderboard of their own."""
        held_out = copy.copy(self._collection)
        held_out.name += f"-held-out-{digest([member.name for member in self._held_out])[:4]}"
        return self._jobs(held_out, self._held_out, values, *self._label)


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
