"""`esabench tune`."""

from esabench.commands.output import show_run
from esabench.pipeline.config import Configs
from esabench.pipeline.tuning import Study, describe
from esabench.report.terminal import show
from esabench.report.trials import study_sheet


def main(configs: Configs, arguments: list[str]) -> None:
    study = Study(configs, arguments)
    trials = study.search()
    order = study.order(trials)
    show(study_sheet(study.job.name + " (simulated data)" * (study.job.dataset.origin == "simulated"), trials, order))
    print(f"Study: {study.file}")
    winner = trials[order[0]]
    run = study.test(winner)
    print(f"\nThe winner is trial {order[0]}: {describe(winner['values'])}. Only it is run on the test set.")
    show_run(run)
