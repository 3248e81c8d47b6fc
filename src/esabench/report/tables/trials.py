"""The tables that end a sweep and a study."""

from collections.abc import Sequence

from esabench.config.overrides import key_of
from esabench.experiments.tuning import Trial, describe
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics
from esabench.ranking.standings import marked
from esabench.report.tables.rankings import ASPECTS, SWEEP_NOTE
from esabench.report.tables.sheet import Sheet, count, number
from esabench.store.runs import StoredRun

_HEADER = [*ASPECTS.values(), "false alarms", "status"]


def _cells(metrics: Metrics, status: str) -> list[str]:
    return [*(number(metrics.get(name)) for name in HIERARCHY), count(metrics.get("false_alarms")), status]


def sweep_sheet(overrides: Sequence[Sequence[str]], runs: Sequence[StoredRun]) -> Sheet:
    swept = [position for position, texts in enumerate(zip(*overrides)) if len(set(texts)) > 1]
    rows = [
        [str(trial), *(texts[i].partition("=")[2] for i in swept), *_cells(run.metrics, run.record.status)]
        for trial, (texts, run) in enumerate(zip(overrides, runs))
    ]
    splits = sorted({run.record.split for run in runs})
    title = f"Trials on the {' and '.join(splits)} split"
    if any(run.record.origin == "simulated" for run in runs):
        title = marked(title, "simulated")
    header = ["trial", *(key_of(overrides[0][i]).removeprefix("detector.") for i in swept), *_HEADER]
    return Sheet(title, header, rows, [SWEEP_NOTE] if "test" in splits else [])


def study_sheet(name: str, trials: Sequence[Trial], order: Sequence[int], where: str) -> Sheet:
    rows = [[str(i), *_cells(trials[i].metrics, trials[i].status), describe(trials[i].values)] for i in order]
    notes = [f"Trial {i}: {trial.error}" for i, trial in enumerate(trials) if trial.error]
    return Sheet(f"Trials of {name} on {where}, best first", ["trial", *_HEADER, "settings"], rows, notes)
