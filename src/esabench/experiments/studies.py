"""Optuna's studies in a results folder: a journal file for each, and the order of its trials.

A study's attributes are `format`, `detector`, `space`, `seed`, `rank_by`, `tie_decimals`, `where` and, once its winner
has been tested, `winner` and `tested`. A trial's are `status`, `error`, `metrics` and `run`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from esabench.console import warn
from esabench.errors import EsabenchError, require_format
from esabench.experiments.search import Space
from esabench.files import atomic
from esabench.metrics.ranking import rank
from esabench.ranking.objective import Objective
from esabench.store import migrate

FORMAT = 2

optuna.logging.set_verbosity(optuna.logging.ERROR)


def objective_of(attributes: Mapping[str, Any]) -> Objective:
    """Return the metric that is a trial's value. Without `rank_by` it is the first of the five aspects."""
    return Objective.named(attributes["rank_by"] or "event_f")


def storage_at(file: Path) -> JournalStorage:
    return JournalStorage(JournalFileBackend(str(file.absolute())))


def read_study(file: Path) -> optuna.Study | None:
    """Return the study of a journal, or None if it is missing or damaged. An earlier format gives a copy in memory."""
    if not file.exists():
        stored = migrate.upgrade_study(file)
        return _new_study(None, file.stem, stored[0], _as_trials(*stored)) if stored else None
    try:
        study = optuna.load_study(study_name=None, storage=storage_at(file))
        require_format(study.user_attrs["format"], FORMAT, file)
    except EsabenchError:
        raise
    except (ValueError, KeyError, TypeError, AssertionError):
        warn(f"{file} is damaged; its `tune` command makes it again from the stored runs.", of_run=False)
        return None
    return study


def _as_trials(attributes: Mapping[str, Any], trials: Sequence[dict[str, Any]]) -> list[FrozenTrial]:
    space = Space(attributes["space"])
    states = [TrialState.FAIL if trial["value"] is None else TrialState.COMPLETE for trial in trials]
    return [space.trial(trial.pop("params"), state, **trial) for trial, state in zip(trials, states)]


def write_study(file: Path, attributes: Mapping[str, Any], trials: Sequence[FrozenTrial]) -> None:
    """Replace a journal, whose lock the caller holds, by one with these trials."""
    with atomic(file) as temporary:
        _new_study(storage_at(temporary), file.stem, attributes, trials)
    migrate.drop_json_study(file)


def _new_study(
    storage: JournalStorage | None, name: str, attributes: Mapping[str, Any], trials: Sequence[FrozenTrial]
) -> optuna.Study:
    direction = StudyDirection.MAXIMIZE if objective_of(attributes).higher_is_better else StudyDirection.MINIMIZE
    study = optuna.create_study(storage=storage, study_name=name, direction=direction)
    for key, value in {**attributes, "format": FORMAT}.items():
        study.set_user_attr(key, value)
    study.add_trials(trials)
    return study


def all_studies(results: Path) -> list[optuna.Study]:
    folder = results / "studies"
    studies = map(read_study, sorted({*folder.glob("*.journal"), *migrate.json_studies(folder)}))
    return [study for study in studies if study]


def best_first(study: optuna.Study) -> list[FrozenTrial]:
    """Return the trials that have ended: the complete ones, then the pruned ones, and then those that failed.

    `rank_by` orders complete trials, and then the five aspects. Of two tied trials, the earlier wins. Pruned trials go
    by how far they came, and by their value there.
    """
    attributes, trials = study.user_attrs, study.get_trials(deepcopy=False)
    objective = objective_of(attributes)
    results = {str(each.number): metrics_of(each) for each in trials if each.state == TrialState.COMPLETE}
    complete = [trials[int(place.name)] for place in rank(results, attributes["tie_decimals"])]
    if attributes["rank_by"]:
        complete.sort(key=lambda trial: -objective.merit(metrics_of(trial)))
    pruned = [trial for trial in trials if trial.state == TrialState.PRUNED]
    pruned.sort(key=lambda trial: (-(trial.last_step or 0), -objective.merit(metrics_of(trial))))
    return complete + pruned + [trial for trial in trials if trial.state == TrialState.FAIL]


def metrics_of(trial: FrozenTrial) -> dict[str, Any]:
    """Return a trial's pooled metrics. A pruned trial has those of its last short training."""
    return dict(trial.user_attrs.get("metrics", {}))
