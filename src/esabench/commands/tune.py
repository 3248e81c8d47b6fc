"""`esabench tune`."""

from esabench.commands.output import show_run
from esabench.config.composing import Configs
from esabench.config.overrides import key_of
from esabench.experiments.collection_tuning import CollectionStudy
from esabench.experiments.tuning import Study, describe
from esabench.ranking.leaderboard import leaderboards
from esabench.ranking.standings import marked, standings
from esabench.report.tables.formats import show
from esabench.report.tables.leaderboard import leaderboard_table
from esabench.report.tables.rankings import ranking_table
from esabench.report.tables.trials import study_table
from esabench.report.tables.uncertainty import uncertainty_table


def main(configs: Configs, arguments: list[str]) -> None:
    has_collection = any(key_of(text).split(".")[0] == "collection" for text in arguments)
    study = CollectionStudy(configs, arguments) if has_collection else Study(configs, arguments)
    trials = study.search()
    order = study.order(trials)
    where = f"{len(study.tuned_on)} series" if isinstance(study, CollectionStudy) else "the validation split"
    show(study_table(marked(study.job.name, study.job.dataset.origin), trials, order, where))
    print(f"Study: {study.file}")

    winner = trials[order[0]]
    announcement = f"\nThe winner is trial {order[0]}: {describe(winner.values)}. Only it is run on"
    if isinstance(study, CollectionStudy):
        (board,) = leaderboards(standings(study.test_held_out(winner)))
        print(announcement, "the held-out series.")
        show(leaderboard_table(board))
    else:
        runs = study.test(winner)
        print(announcement, "the test set.")
        (standing,) = standings(runs)
        if len(standing.runs) == 1:
            show_run(runs[0])
            return
        show(ranking_table(standing))
        if standing.ranking:
            show(uncertainty_table(standing))
        for run in standing.runs:
            print(f"Run: {run.folder}")
