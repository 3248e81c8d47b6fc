"""The tables that end a sweep and a study."""

from collections.abc import Sequence

from esabench.config.overrides import key_of
from esabench.experiments.tuning import Trial, describe
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import METRICS
from esabench.ranking.standings import marked
from esabench.report.tables.rankings import SWEEP_NOTE
from esabench.report.tables.table import COUNT, SCORE, WHOLE, Column, Table
from esabench.store.runs import StoredRun


def _result_columns(results: Sequence[Metrics], statuses: Sequence[str]) -> list[Column]:
    return [
        *(Column(METRICS[name].title, [metrics.get(name) for metrics in results], SCORE) for name in HIERARCHY),
        Column("false alarms", [metrics.get("false_alarms") for metrics in results], COUNT),
        Column("status", statuses),
    ]


def sweep_table(overrides: Sequence[Sequence[str]], runs: Sequence[StoredRun]) -> Table:
    columns = [Column("trial", range(len(runs)), WHOLE)]
    for texts in zip(*overrides):
        if len(set(texts)) > 1:
            values = [text.partition("=")[2] for text in texts]
            columns.append(Column(key_of(texts[0]).removeprefix("detector."), values))
    columns += _result_columns([run.metrics for run in runs], [run.record.status for run in runs])
    splits = sorted({run.record.split for run in runs})
    title = f"Trials on the {' and '.join(splits)} split"
    if any(run.record.origin == "simulated" for run in runs):
        title = marked(title, "simulated")
    return Table(title, columns, [SWEEP_NOTE] if "test" in splits else [])


def study_table(name: str, trials: Sequence[Trial], order: Sequence[int], where: str) -> Table:
    columns = [
        Column("trial", order, WHOLE),
        *_result_columns([trials[i].metrics for i in order], [trials[i].status for i in order]),
        Column("settings", [describe(trials[i].values) for i in order]),
    ]
    notes = [f"Trial {i}: {trial.error}" for i, trial in enumerate(trials) if trial.error]
    return Table(f"Trials of {name} on {where}, best first", columns, notes)
