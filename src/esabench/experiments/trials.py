"""Running the trials of several searches side by side. Only this process writes to their studies."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from esabench.console import Task, duration, note, progress
from esabench.experiments.launch import Batch
from esabench.experiments.pool import Pool
from esabench.experiments.search import describe
from esabench.experiments.tuning import Search, Steps
from esabench.pipeline.job import Job


@dataclass(eq=False)
class _Running:
    search: Search
    number: int
    steps: Steps
    batch: Batch
    """The jobs that it waits for."""


def run_trials(searches: Sequence[Search], pool: Pool) -> None:
    """Run the trials that the searches lack. A trial starts whenever the pool has room for a job."""
    total = sum(search.trials_to_start for search in searches)
    if total:
        note(f"Running {total:,} trials, with {pool.size} job{'' if pool.size == 1 else 's'} at a time.")
    owners: dict[Job, _Running] = {}
    with progress("Trials", total) as task:
        display = _Display(task, total)

        def go_on(trial: _Running) -> None:
            """Take a trial as far as stored runs allow, and submit the jobs that it needs next."""
            try:
                while not trial.batch.missing:
                    trial.batch = Batch(trial.steps.send(trial.batch.runs), check=False)
            except StopIteration:
                display.show(trial.search, trial.number)
                return
            owners.update(dict.fromkeys(trial.batch.missing, trial))
            pool.submit(trial.batch.missing)

        while True:
            while len(owners) < pool.size and (waiting := [each for each in searches if each.trials_to_start]):
                # A search learns only from trials that have ended, so several searches share the workers evenly.
                search = min(waiting, key=lambda each: sum(trial.search is each for trial in owners.values()))
                asked = search.next_trial()
                steps = search.steps(asked)
                go_on(_Running(search, asked.number, steps, Batch(next(steps), check=False)))
            if not owners:
                return
            for job, folder in pool.wait().items():
                trial = owners.pop(job)
                trial.batch.add(job, folder)
                if not trial.batch.missing:
                    go_on(trial)


class _Display:
    """A line for each trial that ends, above one bar for all of them."""

    def __init__(self, task: Task, total: int) -> None:
        self._task, self._total, self._ended, self._began = task, total, 0, time.monotonic()

    def show(self, search: Search, number: int) -> None:
        trial, winner = search.study.get_trials(deepcopy=False)[number], search.winner
        self._ended += 1
        result = f"{trial.value:.3f}" if trial.user_attrs["status"] == "ok" else trial.user_attrs["status"]
        state = [f"best {search.objective.title} {winner.value:.3f} (trial {winner.number})"] if winner else []
        if self._ended < self._total:
            pace = (time.monotonic() - self._began) / self._ended
            state.append(f"about {duration(pace * (self._total - self._ended))} left")
        note("; ".join([f"{search.job.name}, trial {number}: {result} with {describe(trial.params)}", *state]))
        self._task.advance(1, f"{search.job.name}: {', '.join(state)}")
