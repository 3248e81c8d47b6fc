"""The evaluation stage: from alarms to a run's metrics and tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from esabench.data.alarms import Alarms
from esabench.errors import require, require_known
from esabench.metrics.aspects import evaluate
from esabench.metrics.ratios import Metrics
from esabench.metrics.truth import Selection, Truth
from esabench.pipeline.dataset import Dataset
from esabench.pipeline.settings import setting


@dataclass(frozen=True)
class EvaluationSettings:
    events: Selection
    beta: float
    silence_always_on: bool

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "EvaluationSettings":
        events, beta = setting(config, "events", str, dict), float(setting(config, "beta", float))
        if isinstance(events, str):
            require_known("events selection", events, ("all", "anomalies"))
        require(beta > 0, f"beta must be above 0, not {beta}.")
        return cls(events, beta, setting(config, "silence_always_on", bool))


@dataclass(frozen=True, eq=False)
class Assessment:
    metrics: Metrics
    tables: dict[str, pd.DataFrame]
    always_on: list[str | None]
    """The scored channels that are flagged on every test row; None stands for a detector that names none."""


def truth_of(dataset: Dataset, events: Selection) -> Truth:
    return Truth(dataset.catalog, dataset.scored, dataset.test_grid.start, dataset.test_grid.end, events)


def assess(dataset: Dataset, settings: EvaluationSettings, alarms: Alarms) -> Assessment:
    truth, alarms = truth_of(dataset, settings.events), alarms.only(dataset.scored)
    always_on = [
        name
        for name, own in alarms.by_channel.items()
        if own.clip(truth.start, truth.end + 1).total() > truth.end - truth.start
    ]
    if settings.silence_always_on:
        # The official harness rescales each column of output, which turns a column of ones into zeros.
        alarms = Alarms({name: own[:0] if name in always_on else own for name, own in alarms.by_channel.items()})
    result = evaluate(truth, alarms, settings.beta)
    events = pd.DataFrame(
        {
            "event": truth.events.index,
            "category": truth.events["Category"].to_numpy(),
            "start": truth.event_starts.view("datetime64[ns]"),
            "end": truth.event_ends.view("datetime64[ns]"),
            "detected": result.outcome.detected,
            "delay_seconds": result.delays / 1e9,
            "redundant_alarms": result.outcome.redundant,
        }
    )
    return Assessment(result.metrics, {"events": events}, always_on)
