"""`esabench benchmark`."""

from collections.abc import Sequence

from esabench.commands.output import exit_code, show_and_write
from esabench.config.composing import Configs
from esabench.config.settings import setting
from esabench.console import size
from esabench.experiments.benchmark import Benchmark
from esabench.experiments.cost_estimate import disk_needed, free_disk, rough_cost, state_of
from esabench.experiments.launch import check_jobs, launch
from esabench.pipeline.job import Job
from esabench.ranking.objective import Objective
from esabench.ranking.standings import standings
from esabench.report.figures.plots import FigureSettings
from esabench.report.names import benchmark_name
from esabench.report.tables.formats import show
from esabench.report.tables.table import Table, text_table
from esabench.report.writer import Destination
from esabench.store.runs import runs_beside


def main(configs: Configs, arguments: list[str]) -> int:
    benchmark = Benchmark(configs, arguments)
    figures = FigureSettings.of(benchmark.config)
    planned = benchmark.jobs()
    rank_by = setting(benchmark.config, "rank_by", str, optional=True)
    if rank_by is not None:
        Objective.named(rank_by).require_computed(planned[0].job.metric_configs)
    if setting(benchmark.config, "dry_run", bool):
        check_jobs(planned)
        show(_jobs_table([each.job for each in planned]))
        return 0
    first = planned[0].job
    decimals = setting(first.config, "tie_decimals", int, least=0)
    runs = launch(configs, planned, workers=benchmark.collection.workers if benchmark.collection else None)
    found = standings(runs, decimals, rank_by, runs_beside(runs))
    show_and_write(found, Destination.named(first.results, benchmark_name(found, arguments, configs.folders)), figures)
    return exit_code(runs)


def _jobs_table(jobs: Sequence[Job]) -> Table:
    rows = []
    for job in sorted(jobs, key=rough_cost):
        keys = [str(job.config[key] or "") for key in ("phase", "channels", "seed")]
        rows.append([job.location.name, *keys, job.name, state_of(job)])
    needs, folder = disk_needed(jobs), jobs[0].location.data_folder
    free = free_disk(folder)
    parts = ", ".join(f"{kind} {size(amount)}" for kind, amount in needs.items())
    notes = [f"Disk still needed: about {size(needs.total())} ({parts}). Free in {folder}: {size(free)}."]
    finished = sum(row[-1] == "finished" for row in rows)
    header = ["mission", "phase", "channels", "seed", "detector", "state"]
    return text_table(f"{len(jobs)} jobs, cheapest first; {finished} finished", header, rows, notes)
