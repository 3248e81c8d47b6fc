"""`esabench run -m`."""

from esabench.commands.output import exit_code
from esabench.pipeline.config import Configs
from esabench.pipeline.launch import launch, plan
from esabench.pipeline.overrides import expand_sweeps
from esabench.pipeline.settings import setting
from esabench.report.rankings import ranking_sheet
from esabench.report.standings import standings
from esabench.report.terminal import show
from esabench.report.trials import sweep_sheet


def main(configs: Configs, arguments: list[str]) -> int:
    planned = plan(configs, expand_sweeps(arguments))
    decimals = setting(planned[0].job.config, "tie_decimals", int, least=0)
    runs = launch(configs, planned)
    for standing in standings(runs, decimals):
        show(ranking_sheet(standing))
    show(sweep_sheet([each.overrides for each in planned], runs))
    return exit_code(runs)
