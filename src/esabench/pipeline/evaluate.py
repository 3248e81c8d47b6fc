"""The evaluation stage: from alarms to a run's metrics and tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from esabench.config.settings import group_setting, setting
from esabench.data.alarms import Alarms
from esabench.errors import require, require_known
from esabench.intervals import Intervals
from esabench.metrics.aspects import Evaluation, evaluate
from esabench.metrics.breakdowns import by_channel, event_kinds, recall_by_kind
from esabench.metrics.ratios import Metrics
from esabench.metrics.sample_based import SampleSettings, evaluate_samples
from esabench.metrics.truth import Selection, Truth
from esabench.metrics.uncertainty import Bootstrap
from esabench.pipeline.dataset import Dataset
from esabench.pipeline.grid_truth import grid_truth, row_scores
from esabench.pipeline.views import views


@dataclass(frozen=True)
class EvaluationSettings:
    events: Selection
    beta: float
    silence_always_on: bool
    samples: SampleSettings
    bootstrap: Bootstrap

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "EvaluationSettings":
        events, beta = setting(config, "events", str, dict), float(setting(config, "beta", float))
        if isinstance(events, str):
            require_known("events selection", events, ("all", "anomalies"))
        require(beta > 0, f"beta must be above 0, not {beta}.")
        groups = group_setting(config, "metrics", SampleSettings), group_setting(config, "bootstrap", Bootstrap)
        return cls(events, beta, setting(config, "silence_always_on", bool), *groups)


@dataclass(frozen=True, eq=False)
class Detection:
    """What the evaluation is given."""

    alarms: Alarms
    scores: np.ndarray | None = None
    notes: dict[str, Any] = field(default_factory=dict)
    """For the run's record, such as `stages`: the time and memory that each took when it was computed."""
    in_raw_units: bool = False


@dataclass(frozen=True, eq=False)
class Assessment:
    metrics: Metrics
    tables: dict[str, pd.DataFrame]
    always_on: list[str | None]
    """The scored channels that are flagged on every test row; None stands for a detector that names none."""


def truth_of(dataset: Dataset, events: Selection, channels: list[str] | None = None) -> Truth:
    return Truth(dataset.catalog, channels or dataset.scored, dataset.test_grid.start, dataset.test_grid.end, events)


def assess(dataset: Dataset, settings: EvaluationSettings, detection: Detection) -> Assessment:
    truth, alarms = truth_of(dataset, settings.events), detection.alarms.only(dataset.scored)
    always_on = [
        name
        for name, own in alarms.by_channel.items()
        if own.clip(truth.start, truth.end + 1).total() > truth.end - truth.start
    ]
    if settings.silence_always_on:
        # The official harness rescales each column of output, which turns a column of ones into zeros.
        alarms = Alarms({name: own[:0] if name in always_on else own for name, own in alarms.by_channel.items()})
    result = evaluate(truth, alarms, settings.beta)
    scores = None if detection.scores is None else row_scores(dataset, detection.scores, detection.in_raw_units)
    flags = result.alarms.rows(dataset.test_grid).to_flags(dataset.test_grid.rows)
    events = _events(dataset, truth, result)
    tables = {
        "events": events,
        "breakdown": recall_by_kind(events),
        "channels": by_channel(
            {name: truth_of(dataset, settings.events, [name]) for name in dataset.scored}, result.alarms, settings.beta
        ),
        "blocks": settings.bootstrap.count(truth, result.alarms.union, result.outcome),
        "selections": pd.DataFrame(
            {"selection": name} | _aspects(dataset, name, settings, result) for name in ("all", "anomalies")
        ),
        "views": views(dataset, truth, result, flags, scores),
    }
    metrics = result.metrics | settings.bootstrap.intervals([tables["blocks"]], settings.beta)
    return Assessment(metrics | _sample_metrics(dataset, settings, flags, scores), tables, always_on)


def _aspects(dataset: Dataset, events: str, settings: EvaluationSettings, result: Evaluation) -> Metrics:
    if events == settings.events:
        return result.metrics
    return evaluate(truth_of(dataset, events), result.alarms, settings.beta).metrics


def _sample_metrics(
    dataset: Dataset, settings: EvaluationSettings, flags: np.ndarray, scores: np.ndarray | None
) -> Metrics:
    true, counted = grid_truth(dataset, settings.events)
    truth, alarms = Intervals.from_flags(true[counted]), Intervals.from_flags(flags[counted])
    scores = None if scores is None else scores[counted]
    return evaluate_samples(int(counted.sum()), truth, alarms, scores, settings.samples)


def _events(dataset: Dataset, truth: Truth, result: Evaluation) -> pd.DataFrame:
    labels = dataset.catalog.labels
    samples, leaves_range = np.zeros(len(labels), np.int64), np.zeros(len(labels), bool)
    for channel in dataset.scored:
        own, profile = (labels["channel"] == channel).to_numpy(), dataset.grids.columns[channel].profile
        samples[own], leaves_range[own] = profile["samples"], profile["leaves_range"]
    kinds = event_kinds(truth, samples[truth.label_rows], leaves_range[truth.label_rows], dataset.test_grid.period)
    kinds.insert(0, "event", truth.events.index)
    return kinds.assign(
        start=truth.event_starts.view("datetime64[ns]"),
        end=truth.event_ends.view("datetime64[ns]"),
        detected=result.outcome.detected,
        delay_seconds=result.delays / 1e9,
        redundant_alarms=result.outcome.redundant,
    )
