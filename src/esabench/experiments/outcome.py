"""One result from a trial's runs, over its seeds and its folds or series."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from esabench.errors import listing, require
from esabench.metrics.event_wise import corrected_precision
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics
from esabench.ranking.leaderboard import Contestant, SeriesResult
from esabench.ranking.objective import Objective
from esabench.ranking.standings import Entry, Standing, grouped
from esabench.store.runs import StoredRun

_COUNTS = ("events", "detected_events", "false_alarms")


@dataclass(frozen=True)
class TrialResult:
    status: str
    error: str | None
    metrics: Metrics
    """The five aspects, the counts and the objective. Empty if a run failed."""
    value: float | None = None

    @property
    def is_lost(self) -> bool:
        return not self.metrics


def outcome_of(runs: Sequence[StoredRun], objective: Objective) -> TrialResult:
    failed = [run.record for run in runs if not run.ok]
    if failed:  # A score on the other series or folds would flatter it, and draw the search towards it.
        series = listing(dict.fromkeys(record.part_of.series for record in failed if record.part_of), 8)
        return TrialResult(
            failed[0].status, f"It failed on {series}: {failed[0].error}" if series else failed[0].error, {}
        )
    distinct = {run.folder: run for run in runs}.values()  # A detector may take no seed.
    parts = [Entry("", seeds) for seeds in grouped(distinct, lambda run: run.record.comparable).values()]
    require(any(part.metrics["events"] for part in parts), "The series to tune on hold no event; lower held_out.")
    pooled = parts[0].metrics if len(parts) == 1 else _pooled(parts, objective.name)
    metrics = {name: pooled.get(name) for name in (*HIERARCHY, *_COUNTS, objective.name)}
    if metrics[objective.name] is None:
        return TrialResult("failed", f"Its {objective.name} is undefined.", metrics)
    return TrialResult("ok", None, metrics, metrics[objective.name])


def _pooled(parts: list[Entry], metric: str) -> Metrics:
    """Pool the counts and the aspects as a leaderboard does. Another metric is its mean where it is defined."""
    series = [SeriesResult("", "", Standing([part])) for part in parts]
    whole = Contestant("", "", False, series, [*parts])
    values = [part.metrics[metric] for part in parts if part.metrics.get(metric) is not None]
    found, missed, *mistakes = np.transpose([each.counts.sum(axis=0) for each in whole.by_seed])
    return {
        metric: fmean(values) if values else None,
        **{name: sum(part.metrics[name] for part in parts) for name in _COUNTS},
        **whole.aspects(series[0].standing.beta),
        "event_precision": float(np.mean(corrected_precision(found, *mistakes))),
        "event_recall": float(np.mean(found / (found + missed))),
    }
