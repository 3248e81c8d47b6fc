"""`esabench tune`."""

from esabench.commands.output import show_run
from esabench.config.composing import Configs
from esabench.experiments.tuning import Study, describe
from esabench.ranking.standings import marked
from esabench.report.tables.trials import study_sheet
from esabench.report.terminal import show


def main(configs: Configs, arguments: list[str]) -> None:
    study = Study(configs, arguments)
    trials = study.search()
    order = study.order(trials)
    show(study_sheet(marked(study.job.name, study.job.dataset.origin), trials, order))
    print(f"Study: {study.file}")
    winner = trials[order[0]]
    run = study.test(winner)
    print(f"\nThe winner is trial {order[0]}: {describe(winner.values)}. Only it is run on the test set.")
    show_run(run)
