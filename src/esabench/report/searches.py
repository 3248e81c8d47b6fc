"""A report's section for each search: its trials, and the numbers of its figures."""

from collections.abc import Sequence
from pathlib import Path

import optuna
from optuna.importance import PedAnovaImportanceEvaluator
from optuna.trial import FrozenTrial, TrialState

from esabench.experiments.search import Space, describe
from esabench.experiments.studies import best_first, metrics_of, objective_of
from esabench.metrics.ranking import HIERARCHY
from esabench.ranking.standings import marked
from esabench.report.figures.plots import Plot, SearchSection
from esabench.report.names import plain
from esabench.report.tables.table import SCORE, WHOLE, Column, Table
from esabench.report.tables.trials import result_columns
from esabench.store.runs import StoredRun

_FEWEST_FOR_IMPORTANCE = 5  # Trials.


def search_sections(studies: Sequence[optuna.Study], runs: Sequence[StoredRun], results: Path) -> list[SearchSection]:
    """Return a section for each study of which a trial or the winner is among these runs."""
    by_folder, sections = {run.folder: run for run in runs}, []
    for study in studies:
        folders = [trial.user_attrs.get("run", "") for trial in best_first(study)] + study.user_attrs.get("tested", [])
        own = [by_folder[results / folder] for folder in folders if results / folder in by_folder]
        if own:
            origin, importances = own[0].record.origin, _importances(study)
            tables = {"trials": study_table(study, marked(own[0].detector, origin))}
            if importances:
                tables["importance"] = _importance_table(importances)
            title, plots = marked(f"Search {study.study_name}", origin), _plots(study, importances, origin)
            sections.append(SearchSection(plain("search", study.study_name), title, tables, plots))
    return sections


def study_table(study: optuna.Study, name: str) -> Table:
    trials, objective = best_first(study), objective_of(study.user_attrs)
    results = [metrics_of(trial) if trial.state == TrialState.COMPLETE else {} for trial in trials]
    columns = [Column("trial", [trial.number for trial in trials], WHOLE)]
    if objective.name not in (*HIERARCHY, "false_alarms"):
        columns.append(Column(objective.title, [metrics.get(objective.name) for metrics in results], SCORE))
    columns += result_columns(results, [trial.user_attrs.get("status", trial.state.name.lower()) for trial in trials])
    columns.append(Column("settings", [describe(trial.params) for trial in trials]))
    notes = [f"Trial {trial.number}: {error}" for trial in trials if (error := trial.user_attrs.get("error"))]
    by = f" by {objective.title}" if study.user_attrs["rank_by"] else ""
    return Table(f"Trials of {name} on {study.user_attrs['where']}, best first{by}", columns, notes)


def _importances(study: optuna.Study) -> dict[str, float]:
    """Return each setting's share of importance, or nothing if the trials are too few or all score alike.

    PED-ANOVA compares the best trials with all of them. It is given their order, in which pruned trials have a place.
    """
    space = Space(study.user_attrs["space"])
    trials = [trial for trial in best_first(study) if trial.params.keys() == space.ranges.keys()]
    if len(trials) < _FEWEST_FOR_IMPORTANCE or len({str(metrics_of(trial)) for trial in trials}) == 1:
        return {}
    by_place = optuna.create_study(direction="minimize")
    by_place.add_trials(space.trial(each.params, TrialState.COMPLETE, value=i) for i, each in enumerate(trials))
    shares = optuna.importance.get_param_importances(by_place, evaluator=PedAnovaImportanceEvaluator())
    return {key.removeprefix("detector."): round(float(share), 6) for key, share in shares.items()}


def _importance_table(importances: dict[str, float]) -> Table:
    columns = [Column("key", list(importances)), Column("importance", list(importances.values()), SCORE)]
    note = "By PED-ANOVA: how far the best trials' values of a setting stand out from all that were tried."
    return Table("Importance of each setting", columns, [note])


def _plots(study: optuna.Study, importances: dict[str, float], origin: str) -> list[Plot]:
    objective, is_simulated = objective_of(study.user_attrs), origin == "simulated"
    trials = [trial for trial in best_first(study) if metrics_of(trial).get(objective.name) is not None]

    def points(trials: Sequence[FrozenTrial], key: str | None = None) -> dict[str, object]:
        return {
            "score": objective.title,
            "x": [trial.params[key] if key else trial.number for trial in trials],
            "y": [metrics_of(trial)[objective.name] for trial in trials],
            "pruned": [trial.state == TrialState.PRUNED for trial in trials],
        }

    numbers = points(sorted(trials, key=lambda trial: trial.number)) | {"higher": objective.higher_is_better}
    plots = [Plot("best_by_trial", "best_by_trial", numbers, is_simulated, "The best value by trial")]
    if importances:
        shares = {"names": list(importances), "shares": list(importances.values())}
        plots.append(Plot("importance", "importance", shares, is_simulated, "Each setting's importance"))
    for key, allowed in study.user_attrs["space"].items():
        name, drawn = key.removeprefix("detector."), [trial for trial in trials if key in trial.params]
        if drawn:
            numbers = points(drawn, key) | {"name": name, "allowed": allowed}
            plots.append(Plot("slice", plain("slice", name.replace(".", "-")), numbers, is_simulated, name))
    return plots
