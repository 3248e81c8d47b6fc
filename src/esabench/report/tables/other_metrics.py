"""The field's usual metrics beside chance, where they disagree, and the user's own metrics."""

import pandas as pd

from esabench.metrics.ratios import Metrics
from esabench.metrics.registry import METRICS, SAMPLE_METRICS
from esabench.ranking.standings import Standing
from esabench.report.tables.columns import CHANCE_NOTE, label_column, mean_column, metric_column
from esabench.report.tables.table import COUNT, Column, Table, f_note, rounded

ORACLE_NOTE = "Each threshold is the best on the test labels, which no detector can know."


def parameters_note(metrics: Metrics) -> str:
    """Return the note that gives the settings of the sample-based metrics."""
    return (
        "TaPR: theta {tapr_theta:g}, delta {tapr_delta:g}, alpha {tapr_alpha:g}. eTaPR: theta_p {etapr_theta_p:g}, "
        "theta_r {etapr_theta_r:g}. VUS: window {vus_window:g}. 'random PA' is for as many flags placed at random."
    ).format(**metrics)


def _recorded(standing: Standing) -> list[str]:
    """Return the sample-based metrics that some entry has. A run has only those that were known when it was made."""
    return [name for name in SAMPLE_METRICS if any(name in entry.metrics for entry in standing.entries)]


def _beside_chance(standing: Standing, title: str, metrics: list[str], note: str) -> Table:
    entries = standing.finished
    columns = [label_column(entries), *(metric_column(standing, entries, name) for name in metrics)]
    return Table(title, columns, [note, CHANCE_NOTE] if standing.chance else [note], len(standing.ranking))


def sample_table(standing: Standing) -> Table:
    metrics = [name for name in _recorded(standing) if not METRICS[name].is_oracle]
    return _beside_chance(standing, "Other metrics", metrics, parameters_note(standing.finished[0].metrics))


def oracle_table(standing: Standing) -> Table:
    metrics = [name for name in _recorded(standing) if METRICS[name].is_oracle]
    if not any(entry.detector == "random" for entry in standing.chance):
        metrics = [name for name in metrics if name != "oracle_pa_f1"]  # It means something only beside random scores'.
    return _beside_chance(standing, "With the best threshold", metrics, ORACLE_NOTE)


def own_metrics_table(standing: Standing) -> Table | None:
    """Return None if no run has a metric of the user's. Nothing is bold, since it may be better low or high."""
    names = standing.own_metrics
    columns = [label_column(standing.finished), *(mean_column(name, standing.finished, name) for name in names)]
    return Table("Your own metrics", columns, apart=len(standing.ranking)) if names else None


def _ranks(standing: Standing) -> pd.DataFrame:
    """Return each ranked entry's rank under each metric. Entries whose values print the same share a rank."""
    ranks = {}
    for name in ["event_f", *_recorded(standing)]:
        if METRICS[name].ranks:
            values = pd.Series([entry.metrics.get(name) for entry in standing.ranked], dtype=float)
            ascending = not METRICS[name].higher_is_better
            ranks[METRICS[name].title] = values.round(standing.decimals).rank(method="min", ascending=ascending)
    return pd.DataFrame(ranks)


def ranks_table(standing: Standing) -> Table:
    columns = [Column(title, ranks, COUNT, min) for title, ranks in _ranks(standing).items()]
    return Table("Rank under each metric", [label_column(standing.ranked), *columns], [f_note(standing.beta)])


def agreement_table(standing: Standing) -> Table:
    taus = _ranks(standing).corr("kendall", min_periods=2)
    columns = [Column("metric", taus.index), *(Column(title, own, rounded(2)) for title, own in taus.items())]
    notes = [f_note(standing.beta), "1: the two metrics order the ranked detectors alike; -1: in reverse."]
    return Table("Kendall's tau between the metrics", columns, notes)
