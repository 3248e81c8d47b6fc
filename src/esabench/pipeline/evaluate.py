"""The evaluation stage: from alarms to a run's metrics and tables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from esabench.config.components import blamed_on, class_name
from esabench.config.settings import group_setting, setting
from esabench.data.alarms import Alarms
from esabench.dataset.dataset import Dataset
from esabench.dataset.official_rules import default_edge_rule
from esabench.dataset.row_labels import row_labels, row_scores
from esabench.dataset.views import Views
from esabench.errors import require, require_known
from esabench.intervals import Intervals
from esabench.meter import StageCost, measured
from esabench.metrics.aspects import AspectResult, evaluate
from esabench.metrics.between_rows import GridEffects, grid_effects
from esabench.metrics.breakdowns import by_channel, event_kinds, recall_by_kind
from esabench.metrics.ratios import Metrics
from esabench.metrics.sample_based import evaluate_samples
from esabench.metrics.samples import SampleSettings
from esabench.metrics.truth import DROP, EDGE_RULES, Selection, Truth
from esabench.metrics.uncertainty import Bootstrap
from esabench.pipeline.imported_alarms import warn_of_rows_left_out
from esabench.pipeline.outputs import Detection
from esabench.protocols import Evidence, Metric

_SELECTIONS = ("all", "anomalies")
# The columns of esabench.results() that are not metrics.
_RESERVED = {"mission", "phase", "channels", "split", "origin", "selection", "detector", "label", "seed", "chance"}
_RESERVED |= {"status", "rank", "decided_by", "warnings", "error", "folder", "superseded"}
_RESERVED |= {"chosen_from", "chosen_on_test", "refit_every"}


@dataclass(frozen=True)
class EvaluationSettings:
    """The keys of a config that decide how alarms are scored."""

    events: Selection
    beta: float
    silence_always_on: bool
    samples: SampleSettings
    bootstrap: Bootstrap
    edge_events: str | None = None
    """`clip` or `drop`. With None, the data set's default rule applies."""

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "EvaluationSettings":
        events, beta = setting(config, "events", str, dict), float(setting(config, "beta", float))
        if isinstance(events, str):
            require_known("events selection", events, _SELECTIONS)
        require(beta > 0, f"beta must be above 0, not {beta}.")
        samples = group_setting(config, "metrics", SampleSettings)
        bootstrap = group_setting(config, "bootstrap", Bootstrap)
        edge_events = setting(config, "edge_events", str, optional=True)
        if edge_events is not None:
            require_known("edge_events", edge_events, EDGE_RULES)
        return cls(events, beta, setting(config, "silence_always_on", bool), samples, bootstrap, edge_events)

    def edge_rules(self, dataset: Dataset) -> list[str]:
        """Return the rule for labels that cross an end of the test span, as it goes into a run's key."""
        rule = self.edge_events or default_edge_rule(dataset.is_papers_data)
        if rule != DROP:
            return [rule]
        return ["cut where the data ends"] if dataset.labels_outlast_data else []


@dataclass(frozen=True, eq=False)
class Assessment:
    """The metrics and tables that the evaluation stage gives a run."""

    metrics: Metrics
    own_names: list[str]
    """The names in `metrics` that the user's own metrics produced."""
    tables: dict[str, pd.DataFrame]
    always_on: list[str | None]
    """The scored channels that are flagged on every test row; None stands for a detector that names none."""
    cost: StageCost


def truth_of(
    dataset: Dataset, events: Selection, channels: list[str] | None = None, edge_events: str | None = None
) -> Truth:
    """Return the labels of the test span, on the scored channels unless others are given."""
    grid, scored = dataset.test_grid, channels or dataset.scored
    rule = edge_events or default_edge_rule(dataset.is_papers_data)
    return Truth(dataset.catalog, scored, grid.start, grid.end, events, rule, dataset.labels_outlast_data)


def evaluate_detection(
    dataset: Dataset, settings: EvaluationSettings, detection: Detection, own_metrics: Mapping[str, Metric]
) -> Assessment:
    """Score a detector's alarms and scores against the test labels, with every built-in metric and the user's."""
    with measured() as cost:
        truth = truth_of(dataset, settings.events, edge_events=settings.edge_events)
        warn_of_rows_left_out(truth)
        alarms = detection.alarms.only(dataset.scored)
        always_on = _always_on(truth, alarms)
        if settings.silence_always_on:
            # The official harness rescales each column of output, which turns a column of ones into zeros.
            alarms = Alarms(dict(alarms.by_channel) | dict.fromkeys(always_on, Intervals.of()))
        result = evaluate(truth, alarms, settings.beta)
        effects = grid_effects(truth, result.alarms.union, result.outcome, dataset.test_grid.period, settings.beta)

        flags = result.alarms.rows(dataset.test_grid).to_flags(dataset.test_grid.rows)
        scores = None
        if detection.scores is not None:
            scores = row_scores(dataset, detection.scores, detection.in_raw_units)
        true, counted = row_labels(dataset, settings.events)
        tables = _tables(dataset, settings, truth, result, effects)
        views = Views(dataset, truth, result, flags, scores, detection.scores, detection.in_raw_units, detection.levels)
        tables["views"] = views.table(effects, detection.threshold)

        metrics = result.metrics | effects.metrics | settings.bootstrap.intervals([tables["blocks"]], settings.beta)
        metrics |= evaluate_samples(
            int(counted.sum()),
            Intervals.from_flags(true[counted]),
            Intervals.from_flags(flags[counted]),
            None if scores is None else scores[counted],
            settings.samples,
        )
        own: Metrics = {}
        if own_metrics:
            evidence = Evidence(dataset.test.times, true, counted, flags, scores, tables["events"], metrics)
            own = _evaluate_own(own_metrics, evidence)
    return Assessment(metrics | own, list(own), tables, always_on, cost)


def _always_on(truth: Truth, alarms: Alarms) -> list[str | None]:
    """Return the channels whose alarms cover the whole test span."""
    start, end = truth.start, truth.end + 1
    return [name for name, spans in alarms.by_channel.items() if spans.clip(start, end).total() >= end - start]


def _tables(
    dataset: Dataset, settings: EvaluationSettings, truth: Truth, result: AspectResult, effects: GridEffects
) -> dict[str, pd.DataFrame]:
    """Return the tables that a run stores beside its metrics, by their names."""
    events = _events(dataset, truth, result, effects)
    truth_by_channel = {
        name: truth_of(dataset, settings.events, [name], settings.edge_events) for name in dataset.scored
    }
    selections = []
    for name in _SELECTIONS:
        selected = result
        if name != settings.events:
            selected = evaluate(truth_of(dataset, name, edge_events=settings.edge_events), result.alarms, settings.beta)
        selections.append({"selection": name} | selected.metrics)
    return {
        "events": events,
        "breakdown": recall_by_kind(events),
        "channels": by_channel(truth_by_channel, result.alarms, settings.beta),
        "blocks": settings.bootstrap.count(truth, result.alarms.union, result.outcome),
        "selections": pd.DataFrame(selections),
    }


def _events(dataset: Dataset, truth: Truth, result: AspectResult, effects: GridEffects) -> pd.DataFrame:
    """Return a row for each selected event: its kinds, its span, and whether and when it was found."""
    labels = dataset.catalog.labels
    samples, leaves_range = np.zeros(len(labels), np.int64), np.zeros(len(labels), bool)
    for channel in dataset.scored:
        on_channel, profile = dataset.catalog.label_rows_on(channel), dataset.grids.columns[channel].profile
        samples[on_channel], leaves_range[on_channel] = profile.samples, profile.leaves_range
    kinds = event_kinds(truth, samples[truth.label_rows], leaves_range[truth.label_rows], dataset.test_grid.period)
    columns = {
        "event": truth.events.index,
        **kinds,
        "start": truth.event_starts.view("datetime64[ns]"),
        "end": truth.event_ends.view("datetime64[ns]"),
        "detected": result.outcome.detected,
        "delay_seconds": result.delays / 1e9,
        "redundant_alarms": result.outcome.redundant,
        "between_rows": effects.is_between_rows,
        "missed_by_grid": effects.is_missed_by_grid,
    }
    return pd.DataFrame(columns)


def _evaluate_own(metrics: Mapping[str, Metric], evidence: Evidence) -> dict[str, float | None]:
    """Return each metric's value under its name. If a metric returns a dict, each value is named METRIC_KEY."""
    for array in (evidence.truth, evidence.counted, evidence.flags, evidence.scores):
        if array is not None:
            array.flags.writeable = False
    found: dict[str, float | None] = {}
    for name, metric in metrics.items():
        with blamed_on(class_name(metric)):
            result = metric.evaluate(replace(evidence, events=evidence.events.copy(), metrics=dict(evidence.metrics)))
        values: dict[str, Any] = {name: result}
        if isinstance(result, Mapping):
            values = {f"{name}_{part}": value for part, value in result.items()}
        for column, value in values.items():
            is_free = column not in found and column not in evidence.metrics and column not in _RESERVED
            require(is_free, f"The metric '{name}' gives '{column}', which the results have already; rename it.")
            require(
                value is None or isinstance(value, Real | np.bool_),
                f"The metric '{name}' returned a {type(value).__name__}; return a number, or a dict of such.",
            )
            found[column] = float(value) if value is not None and math.isfinite(value) else None
    return found
