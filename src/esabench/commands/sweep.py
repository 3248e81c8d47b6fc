"""`esabench run -m`."""

from dataclasses import replace

from esabench.commands.output import exit_code
from esabench.config.composing import Configs
from esabench.config.overrides import expand_sweeps, partition
from esabench.config.settings import seeds_setting, setting
from esabench.experiments.launch import launch, plan, require_own_labels
from esabench.ranking.marks import SWEEP_NOTE
from esabench.ranking.standings import standings
from esabench.report.tables.formats import show
from esabench.report.tables.other_metrics import own_metrics_table
from esabench.report.tables.rankings import ranking_table
from esabench.report.tables.trials import sweep_table
from esabench.store.runs import runs_beside


def main(configs: Configs, arguments: list[str]) -> int:
    own, shared = partition(arguments, ("seeds",))
    seeds = seeds_setting(configs.resolve("tune", own), shared) if own else []
    if seeds:
        shared.append(f"seed={','.join(map(str, seeds))}")
    planned = plan(configs, expand_sweeps(shared), ["seeds"])
    require_own_labels((each.job for each in planned), "sweep one detector at a time")
    decimals = setting(planned[0].job.config, "tie_decimals", int, least=0)
    runs = launch(configs, planned)
    for standing in standings(runs, decimals, others=runs_beside(runs)):
        table = ranking_table(standing)
        show(replace(table, notes=[note for note in table.notes if note != SWEEP_NOTE]))  # The last table has it.
        show(own_metrics_table(standing))
    show(sweep_table([each.overrides for each in planned], runs))
    return exit_code(runs)
