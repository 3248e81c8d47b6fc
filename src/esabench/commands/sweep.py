"""`esabench run -m`."""

from dataclasses import replace

from esabench.commands.output import exit_code
from esabench.config.composing import Configs
from esabench.config.overrides import expand_sweeps
from esabench.config.settings import setting
from esabench.experiments.launch import launch, plan
from esabench.ranking.standings import standings
from esabench.report.tables.own_metrics import own_metrics_sheet
from esabench.report.tables.rankings import SWEEP_NOTE, ranking_sheet
from esabench.report.tables.trials import sweep_sheet
from esabench.report.terminal import show


def main(configs: Configs, arguments: list[str]) -> int:
    planned = plan(configs, expand_sweeps(arguments))
    decimals = setting(planned[0].job.config, "tie_decimals", int, least=0)
    runs = launch(configs, planned)
    for standing in standings(runs, decimals):
        sheet, own = ranking_sheet(standing), own_metrics_sheet(standing)
        show(replace(sheet, notes=[note for note in sheet.notes if note != SWEEP_NOTE]))  # The last table has it.
        if own:
            show(own)
    show(sweep_sheet([each.overrides for each in planned], runs))
    return exit_code(runs)
