"""The table that ends a sweep."""

from collections.abc import Sequence

from esabench.config.overrides import key_of
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import METRICS
from esabench.ranking.marks import SWEEP_NOTE
from esabench.ranking.standings import marked
from esabench.report.tables.table import COUNT, SCORE, WHOLE, Column, Table
from esabench.store.runs import StoredRun


def result_columns(results: Sequence[Metrics], statuses: Sequence[str]) -> list[Column]:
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
    columns += result_columns([run.metrics for run in runs], [run.record.status for run in runs])
    splits = sorted({run.record.split for run in runs})
    title = f"Trials on the {' and '.join(splits)} split"
    if any(run.record.origin == "simulated" for run in runs):
        title = marked(title, "simulated")
    return Table(title, columns, [SWEEP_NOTE] if "test" in splits else [])
