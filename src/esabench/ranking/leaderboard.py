"""One result over many series: each entry's counts and metrics, pooled."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from esabench.metrics.event_wise import corrected_precision
from esabench.metrics.ranking import HIERARCHY
from esabench.metrics.ratios import Metrics, f_score, ratio
from esabench.metrics.registry import SAMPLE_METRICS, is_metric_of_flags
from esabench.ranking.choices import Choice, widest
from esabench.ranking.labels import Described, joined, labels_of, without_data
from esabench.ranking.objective import Objective, places
from esabench.ranking.pooling import pools
from esabench.ranking.standings import Entry, Standing, grouped, marked
from esabench.store.look_ahead import LookAhead, longest
from esabench.store.runs import StoredRun

COUNTS = ("found", "missed", "false_alarms", "alarmed_nominal_seconds", "nominal_seconds")


def event_f(counts: np.ndarray, beta: float) -> np.ndarray:
    """Return the corrected event-wise F of summed COUNTS, which lie along the last axis."""
    found, missed, false_alarms, alarmed, nominal = np.moveaxis(counts, -1, 0)
    precision = corrected_precision(found, false_alarms, alarmed, nominal)
    return np.asarray(f_score(precision, ratio(found, found + missed), beta))


def pooled(metric: str, sums: np.ndarray, beta: float) -> np.ndarray:
    """Return a metric's mean over seeds, from sums of `Contestant.terms`: seeds x ... x terms."""
    by_seed = event_f(sums, beta) if metric == "event_f" else ratio(sums[..., 0], sums[..., 1])
    return np.asarray(by_seed.mean(axis=0))


def value_on_series(entry: Entry, metric: str) -> float | None:
    """Return a finished entry's mean over seeds. A metric of flags scores 0 where no alarm leaves it undefined."""
    value = entry.metrics.get(metric)
    return 0.0 if value is None and metric in entry.metrics and is_metric_of_flags(metric) else value


def count_f(found: float, missed: float, false_alarms: float, beta: float) -> float:
    """Return the F of three counts, with no correction for the time in false alarm."""
    return float(f_score(ratio(found, found + false_alarms), ratio(found, found + missed), beta))


@dataclass(frozen=True, eq=False)
class SeriesResult:
    name: str
    group: str
    standing: Standing

    @cached_property
    def events(self) -> int:
        known = [run.metrics.get("events", run.record.events_to_find) for run in self.standing.runs]
        return next((int(count) for count in known if count is not None), 0)

    def counts_for(self, metric: str) -> bool:
        """Return whether a metric means something here: an aspect needs events, and any other some entry's value."""
        return self.events > 0 if metric in HIERARCHY else metric in self._defined

    @cached_property
    def _defined(self) -> set[str]:
        return {name for entry in self.standing.entries for name, value in entry.metrics.items() if value is not None}


def averaged_metrics(series: Sequence[SeriesResult]) -> list[str]:
    """Return the metrics that a leaderboard averages: the sample-based ones, the user's own, and that of `rank_by`."""
    own = [name for each in series for name in each.standing.own_metrics]
    names = dict.fromkeys([*SAMPLE_METRICS, *own, series[0].standing.objective.name])
    return [name for name in names if name not in HIERARCHY]


@dataclass(frozen=True, eq=False)
class Contestant:
    """An entry of a leaderboard: one detector with one set of settings, on every series."""

    label: str
    detector: str
    is_chance: bool
    series: list[SeriesResult]
    entries: list[Entry | None]
    """Its entry in each series' ranking, or None where it has not run with its current code."""
    key: tuple[str, str] = ("", "")
    """The detector and its settings, as text. It is the same on every leaderboard, whatever the label."""
    described: Described | None = None
    with_all_seeds: "Contestant | None" = None
    """For one of `by_seed`, the entry that it is a seed of."""

    @cached_property
    def seeds(self) -> set[int | None]:
        """The seeds with which it was run on any series."""
        return {seed for entry in self.entries if entry for seed in entry.seeds}

    @cached_property
    def finished(self) -> list[Entry | None]:
        """The same as `entries`, but also None where a run failed or a seed is missing."""
        return [entry if entry and entry.ok and entry.seeds == self.seeds else None for entry in self.entries]

    @property
    def failed(self) -> int:
        return self.finished.count(None)

    @property
    def ok(self) -> bool:
        return not self.failed

    @cached_property
    def counts(self) -> np.ndarray:
        """series x COUNTS, as means over seeds. A failed series adds its events as missed, and nothing else."""
        rows = [
            _mean_counts(entry.runs, series.events) if entry else [0, series.events, 0, 0, 0]
            for series, entry in zip(self.series, self.finished)
        ]
        return np.array(rows, float)

    @cached_property
    def by_seed(self) -> list["Contestant"]:
        """The entry with each of its seeds alone. It is empty if the entry lacks a series."""
        if self.failed or len(self.seeds) == 1:
            return [] if self.failed else [self]
        runs = [grouped(entry.runs, lambda run: run.record.seed) for entry in self.finished if entry]
        entries: list[list[Entry | None]] = [[Entry(self.label, own[seed]) for own in runs] for seed in runs[0]]
        return [replace(self, entries=own, with_all_seeds=self) for own in entries]

    def total(self, name: str) -> float:
        return float(self.counts[:, COUNTS.index(name)].sum())

    def aspects(self, beta: float) -> dict[str, float | None]:
        """Return the five aspects over all events."""
        return {name: self._pooled(name, beta) for name in HIERARCHY}

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        """The five aspects over all events, and the mean over series of each of `averaged_metrics`."""
        beta = self.series[0].standing.beta
        return {name: self._pooled(name, beta) for name in (*HIERARCHY, *averaged_metrics(self.series))}

    def values(self, metric: str) -> list[float]:
        """Return one of `metrics` for each seed."""
        return [value for each in self.by_seed if (value := each.metrics[metric]) is not None]

    def _pooled(self, metric: str, beta: float) -> float | None:
        terms = self.terms(metric)
        return None if terms is None else float(pooled(metric, terms.sum(axis=1), beta))

    def terms(self, metric: str) -> np.ndarray | None:
        """Return what each series adds to a metric, as seeds x series x terms. `pooled` takes their sums over series.

        None means that no seed defines the metric, as none does if the entry lacks a series.
        """
        by_seed = [terms for each in self.by_seed if (terms := each._terms_of_one_seed(metric)) is not None]
        return np.array(by_seed) if by_seed else None

    def _values_by_series(self, metric: str) -> np.ndarray:
        return np.array([value_on_series(entry, metric) for entry in self.finished if entry], float)

    def _terms_of_one_seed(self, metric: str) -> np.ndarray | None:
        """An aspect is weighted by events, and any other metric counts each series once."""
        counted = np.array([series.counts_for(metric) for series in self.series])
        if not counted.any():
            return None
        if metric == "event_f":
            return self.counts
        values = self._values_by_series(metric)
        events, found = self.counts[:, :2].sum(axis=1), self.counts[:, 0]
        if metric == "alarming_precision":  # It is found / (found + redundant), from which the sum of the two follows.
            return np.column_stack([found, ratio(found, np.nan_to_num(values))])
        if metric in HIERARCHY:
            weights = found if metric == "adtqc" else events
            is_defined = weights.any() and not np.isnan(values).all()
        else:
            if self.with_all_seeds and np.isnan(values[counted]).any():
                # The other seeds' mean fills a gap, so that this seed's other series still count.
                values = np.where(np.isnan(values), self.with_all_seeds._values_by_series(metric), values)
            weights, is_defined = counted.astype(float), not np.isnan(values[counted]).any()
        return np.column_stack([np.nan_to_num(values) * weights, weights]) if is_defined else None

    @property
    def seconds(self) -> float:
        """The detector's own time, summed over series."""
        own_stages = ("fit", "score_training", "score", "threshold", "post")
        costs = [entry.runs[0].record.stages for entry in self.finished if entry]
        return sum(stages[name].seconds for stages in costs for name in own_stages if name in stages)

    @property
    def runs(self) -> list[StoredRun]:
        """Its runs on the series that it finished."""
        return [run for entry in self.finished if entry for run in entry.runs]

    @property
    def choice(self) -> Choice:
        return widest(entry.choice for entry in self.entries if entry)

    @property
    def look_ahead(self) -> LookAhead:
        """The longest look-ahead on any series."""
        return longest(entry.look_ahead for entry in self.finished if entry)

    @property
    def peak_memory(self) -> int:
        costs = [cost for entry in self.finished if entry for cost in entry.runs[0].record.stages.values()]
        return max((cost.peak_memory or 0 for cost in costs), default=0)


def _mean_counts(runs: Sequence[StoredRun], events: int) -> list[float]:
    """Return the COUNTS of some runs on a series that has this many events."""
    found, false_alarms = (fmean(run.metrics[name] for run in runs) for name in ("detected_events", "false_alarms"))
    times = [fmean(getattr(run.record, name) for run in runs) for name in COUNTS[3:]]
    return [found, events - found, false_alarms, *times]


@dataclass(frozen=True, eq=False)
class Leaderboard:
    name: str
    series: list[SeriesResult]
    unordered: list[Contestant]

    @property
    def beta(self) -> float:
        return self.series[0].standing.beta

    @property
    def decimals(self) -> int:
        return self.series[0].standing.decimals

    @property
    def rank_by(self) -> Objective | None:
        return self.series[0].standing.rank_by

    @property
    def objective(self) -> Objective:
        return self.series[0].standing.objective

    @property
    def is_collection(self) -> bool:
        return bool(self.series[0].standing.record.part_of)

    @property
    def events(self) -> int:
        return sum(series.events for series in self.series)

    @cached_property
    def counted(self) -> int:
        """The number of series that count for the deciding metric. With none, nothing is ranked."""
        return sum(series.counts_for(self.objective.name) for series in self.series)

    @property
    def is_simulated(self) -> bool:
        return any(series.standing.record.origin == "simulated" for series in self.series)

    @property
    def title(self) -> str:
        title = f"Leaderboard of {self.name}: {len(self.series):,} series, {self.events:,} events"
        return marked(title, "simulated" if self.is_simulated else "")

    @cached_property
    def contestants(self) -> list[Contestant]:
        """The ranked entries, best first; then entries that lack a series; then the chance baselines."""
        by_number = {str(number): self._ranked_by(each) for number, each in enumerate(self.unordered)}
        ordered = [self.unordered[int(place.name)] for place in places(by_number, self.rank_by, decimals=12)]
        return sorted(ordered, key=lambda each: (each.is_chance, each.failed))

    @property
    def rivals(self) -> list[Contestant]:
        """The ranked entries: those that finished every series and are not chance baselines."""
        return [each for each in self.contestants if not each.is_chance and not each.failed]

    @cached_property
    def chance(self) -> list[Contestant]:
        return [each for each in self.contestants if each.is_chance and each.ok]

    @cached_property
    def ranks(self) -> dict[Contestant, int]:
        """The rank of each ranked entry. Entries that tie share one."""
        if not self.counted:
            return {}
        ranks = {each: position for position, each in enumerate(self.rivals, 1)}
        for above, each in itertools.pairwise(self.rivals):
            pair = {"above": self._ranked_by(above), "below": self._ranked_by(each)}
            if places(pair, self.rank_by, self.decimals)[0].decided_by is None:
                ranks[each] = ranks[above]
        return ranks

    def _ranked_by(self, each: Contestant) -> Metrics:
        """Return what an entry is ranked by. Under the five aspects, entries that find no event tie for last place."""
        return each.metrics if self.rank_by or each.total("found") else {}

    def groups(self) -> dict[str, "Leaderboard"]:
        """Return the leaderboard of each group of series, or none if there is only one group."""
        positions, boards = grouped(range(len(self.series)), lambda position: self.series[position].group), {}
        for group, kept in sorted(positions.items()):
            series = [self.series[i] for i in kept]
            own = [replace(each, series=series, entries=[each.entries[i] for i in kept]) for each in self.unordered]
            boards[group] = Leaderboard(self.name, series, own)
        return boards if len(boards) > 1 else {}


def leaderboards(standings: Sequence[Standing]) -> list[Leaderboard]:
    boards = []
    for name, rankings in pools(standings):
        series = [_result(standing) for standing in rankings]
        boards.append(Leaderboard(name, series, _contestants(series)))
    return boards


def _result(standing: Standing) -> SeriesResult:
    record = standing.record
    if record.part_of:
        return SeriesResult(record.part_of.series, record.part_of.group, standing)
    return SeriesResult(" / ".join(record.place), record.mission, standing)


def _contestants(series: list[SeriesResult]) -> list[Contestant]:
    """Join the series' entries that have the same detector and settings.

    Outside collections, a detector's entries are also joined if it has only one on each mission, as after a search on
    each of them.
    """
    is_collection = bool(series[0].standing.record.part_of)
    with_variants = set()
    for each in series:
        counts = Counter(entry.detector for entry in each.standing.entries)
        with_variants |= {name for name, count in counts.items() if count > 1}

    entries: dict[tuple[str, str], list[Entry | None]] = defaultdict(lambda: [None] * len(series))
    parts: dict[tuple[str, str], list[Described]] = defaultdict(list)
    for position, each in enumerate(series):
        in_series = without_data([entry.described for entry in each.standing.entries if entry.described])
        for entry, described in zip(each.standing.entries, in_series):
            key = entry.detector, described.identity if is_collection or entry.detector in with_variants else ""
            parts[key].append(described)
            is_current = not any(seed in each.standing.behind for seed in entry.runs)
            entries[key][position] = entry if is_current else None

    wholes = [joined(own) for own in parts.values()]
    return [
        Contestant(label, key[0], whole.run.record.chance, series, entries[key], (key[0], whole.identity), whole)
        for key, label, whole in zip(parts, labels_of(wholes), wholes)
    ]


def labels_across(boards: Sequence[Leaderboard]) -> dict[tuple[str, str], str]:
    """Return a distinct label for each `Contestant.key`, for a table that joins several leaderboards."""
    by_key = grouped((each for board in boards for each in board.contestants), lambda each: each.key)
    wholes = [joined([each.described for each in own if each.described]) for own in by_key.values()]
    return dict(zip(by_key, labels_of(wholes)))
