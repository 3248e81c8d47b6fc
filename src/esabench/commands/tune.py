"""`esabench tune`."""

import shlex
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing

from esabench.commands.output import exit_code, show_and_write, show_run
from esabench.config.composing import Configs
from esabench.config.overrides import key_of, partition
from esabench.config.settings import setting
from esabench.console import warn
from esabench.errors import require
from esabench.experiments.benchmark import DETECTOR_SETS
from esabench.experiments.collection_tuning import CollectionSearch
from esabench.experiments.launch import Batch, pool_for, require_own_labels
from esabench.experiments.pool import Pool
from esabench.experiments.search import describe
from esabench.experiments.trials import run_trials
from esabench.experiments.tuning import Search
from esabench.experiments.winner import record_winner
from esabench.locks import locked
from esabench.ranking.standings import marked, standings
from esabench.report.figures.plots import FigureSettings
from esabench.report.names import benchmark_name
from esabench.report.searches import search_sections, study_table
from esabench.report.tables.formats import show
from esabench.report.writer import Destination, write_report
from esabench.store.runs import StoredRun, runs_beside


def main(configs: Configs, arguments: list[str]) -> int:
    searches = _searches(configs, arguments)
    first = searches[0]
    figures = FigureSettings.of(first.config | {"close_ups": 3})
    with ExitStack() as locks:
        for search in sorted(searches, key=lambda each: each.file):  # So that two commands cannot wait for each other.
            locks.enter_context(locked(search.file))
            search.open()
        with closing(pool_for(configs, first.example, first.workers)) as pool:
            run_trials(searches, pool)
            runs = _test_winners(searches, pool)

    found = standings(runs, first.study.user_attrs["tie_decimals"], first.config["rank_by"], runs_beside(runs))
    destination = Destination.named(first.job.results, benchmark_name(found, ["tune", *arguments], configs.folders))
    sections = search_sections([search.study for search in searches], runs, first.job.results)
    if len({run.folder for run in runs}) == 1 and not runs[0].record.part_of:
        show_run(runs[0])
        write_report(found, destination, figures, searches=sections)
        print(f"Report: {destination.page}")
    else:
        show_and_write(found, destination, figures, searches=sections)
    return exit_code(runs) or int(not all(search.winner for search in searches))


def _searches(configs: Configs, arguments: list[str]) -> list[Search]:
    """Return a search for each of `detectors`, or the one for `detector`. All are checked before any trial runs."""
    listed, shared = partition(arguments, ("detectors",))
    names = setting(configs.resolve("tune", listed), "detectors", list, str, optional=True)
    choices: list[list[str]] = [[]]
    if names is not None:
        require(names, "detectors is empty; name some, as in detectors=[hbos,pcc].")
        require("detector" not in map(key_of, shared), "Give detector= or detectors=, and not both.")
        names = [names] if isinstance(names, str) else map(str, names)
        choices = [[f"detector={each}"] for name in names for each in DETECTOR_SETS.get(name, [name])]
    kind = CollectionSearch if partition(arguments, ("collection",))[0] else Search
    command = uuid.uuid4().hex
    searches = [kind(configs, [*choice, *shared], command) for choice in choices]
    require_own_labels((search.test_jobs({})[0].job for search in searches), "tune one detector at a time")
    return list({search.file: search for search in searches}.values())


def _test_winners(searches: Sequence[Search], pool: Pool) -> list[StoredRun]:
    """Print each search's trials, and return its winner's runs on the data that no trial has seen."""
    jobs, failures = {}, []
    for search in searches:
        show(study_table(search.study, marked(search.job.name, search.job.dataset.origin)))
        print(f"Study: {search.file}")
        if winner := search.winner:
            jobs[search] = search.test_jobs(winner.params)
            unseen = "the held-out series" if isinstance(search, CollectionSearch) else "the test set"
            print(f"\nThe winner is trial {winner.number}: {describe(winner.params)}. Only it is run on {unseen}.")
        else:
            which = f" of {search.job.name}" if len(searches) > 1 else ""
            failures.append(f"No trial{which} finished; the first said: {search.study.trials[0].user_attrs['error']}")
    require(jobs, " ".join(failures))
    for failure in failures:
        warn(failure, of_run=False)

    planned = [each for own in jobs.values() for each in own]
    batch = Batch(planned)
    batch.finish_in(pool)
    runs = dict(zip(planned, batch.runs))
    for search, own in jobs.items():
        file = record_winner(search, [runs[each] for each in own])
        print(f"The winner as a detector: --config-dir {shlex.quote(str(file.parents[1]))} detector={file.stem}")
    require(any(run.ok for run in runs.values()), f"The winner failed: {runs[planned[0]].record.error}")
    return list(runs.values())
