"""Sorting runs into groups that may be compared, and ranking each group."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

import pandas as pd

from esabench.metrics.ranking import Rank
from esabench.metrics.registry import is_metric_of_flags
from esabench.metrics.uncertainty import Bootstrap
from esabench.ranking.choices import Choice, choices
from esabench.ranking.current import behind_elsewhere, entry_key, split_superseded
from esabench.ranking.labels import Described, describe, labels_of
from esabench.ranking.objective import Objective, places
from esabench.ranking.variants import variants
from esabench.store.look_ahead import LookAhead
from esabench.store.record import RunRecord
from esabench.store.runs import StoredRun

Item = TypeVar("Item")
Key = TypeVar("Key")


@dataclass(frozen=True, eq=False)
class Entry:
    """One detector with one set of settings: a run for each seed."""

    label: str
    runs: list[StoredRun]
    choice: Choice = field(default_factory=Choice)
    described: Described | None = None
    """What its label is made from. None for the entries that only a computation sees."""

    @cached_property
    def ok(self) -> bool:
        return all(run.ok for run in self.runs)

    @property
    def detector(self) -> str:
        return self.runs[0].detector

    @property
    def is_chance(self) -> bool:
        return bool(self.runs[0].record.chance)

    @property
    def status(self) -> str:
        failures = (run.record.status for run in self.runs if not run.ok)
        return next(failures, "chance" if self.is_chance else "ok")

    @property
    def seeds(self) -> set[int | None]:
        return {run.record.seed for run in self.runs}

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for run in self.runs for warning in run.warnings))

    @property
    def look_ahead(self) -> LookAhead:
        return self.runs[0].record.look_ahead

    @cached_property
    def blocks(self) -> list[pd.DataFrame]:
        return [run.table("blocks") for run in self.runs]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The mean of each metric's `values`; empty unless every seed finished."""
        if not self.ok:
            return {}
        if len(self.runs) == 1:
            return self.runs[0].metrics
        by_name = {name: self.values(name) for name in dict.fromkeys(name for run in self.runs for name in run.metrics)}
        return {name: fmean(values) if values else None for name, values in by_name.items()}

    def values(self, metric: str) -> list[float]:
        """Return the seeds' values. Beside seeds that define a metric of flags, one without an alarm scores 0."""
        values = [run.metrics.get(metric) for run in self.runs]
        defined = [value for value in values if value is not None]
        return [value or 0.0 for value in values] if defined and is_metric_of_flags(metric) else defined


@dataclass(frozen=True, eq=False)
class Standing:
    """A ranking: the entries on one mission, phase and channel set that were scored alike."""

    entries: list[Entry]
    decimals: int = 3
    variant: str = ""
    """The end of its title, if another ranking differs from it only in data, grid or scoring."""
    superseded: list[StoredRun] = field(default_factory=list)
    """The runs of older code that would otherwise be here."""
    behind: list[StoredRun] = field(default_factory=list)
    """Its runs whose detector has newer code, which has so far run only on other data."""
    rank_by: Objective | None = None
    """The metric that orders it. None stands for the five aspects."""

    @property
    def objective(self) -> Objective:
        """The metric in which entries are compared and drawn."""
        return self.rank_by or Objective("event_f")

    @property
    def record(self) -> RunRecord:
        return self.entries[0].runs[0].record

    @property
    def title(self) -> str:
        record = self.record
        parts = [record.mission, record.phase, record.channels, f"events: {record.events}"]
        if record.split == "validation":
            parts.append("validation split")
        if self.variant:
            parts.append(self.variant)
        return marked(" / ".join(parts), record.origin)

    @property
    def runs(self) -> list[StoredRun]:
        return [run for entry in self.entries for run in entry.runs]

    @property
    def config(self) -> dict[str, Any]:
        """The config of one of its runs. They all agree on the data and the scoring."""
        return self.entries[0].runs[0].config

    @property
    def beta(self) -> float:
        return float(self.config["beta"])

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(**self.config["bootstrap"])

    @property
    def is_causal(self) -> bool:
        """False if its data was prepared as the official code does, which reads ahead."""
        return bool(self.config["mission"].get("causal"))

    @cached_property
    def own_metrics(self) -> list[str]:
        """The names of the user's own metrics."""
        return list(dict.fromkeys(name for run in self.runs for name in run.record.own_metrics))

    @cached_property
    def has_events(self) -> bool:
        return any(entry.metrics.get("events") for entry in self.entries)

    @cached_property
    def ranking(self) -> list[tuple[Rank, Entry]]:
        """The ranked entries, best first: all but chance baselines and failed ones, or none without events."""
        ranked = {entry.label: entry for entry in self.entries if entry.ok and self.has_events and not entry.is_chance}
        results = {label: entry.metrics for label, entry in ranked.items()}
        return [(place, ranked[place.name]) for place in places(results, self.rank_by, self.decimals)]

    @property
    def ranked(self) -> list[Entry]:
        return [entry for _, entry in self.ranking]

    @property
    def unranked(self) -> list[Entry]:
        ranked = set(self.ranked)
        return sorted((entry for entry in self.entries if entry not in ranked), key=lambda entry: entry.is_chance)

    @cached_property
    def chance(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_chance and entry.ok]

    @property
    def finished(self) -> list[Entry]:
        """The entries that did not fail: the best first, and the chance baselines last."""
        return self.ranked + [entry for entry in self.unranked if entry.ok]


def marked(title: str, origin: str) -> str:
    """Return a title that says so if its data is simulated."""
    return f"{title} (simulated data)" if origin == "simulated" else title


def standings(
    runs: Iterable[StoredRun], decimals: int = 3, rank_by: str | None = None, others: Iterable[StoredRun] = ()
) -> list[Standing]:
    """Return a ranking for each group of current runs that may be compared.

    `others` are stored runs that are not ranked, but count among the settings that an entry was chosen from.
    """
    current, superseded = split_superseded(runs)
    objective = None if rank_by is None else Objective.named(rank_by)
    if objective and any(run.ok for run in current):
        objective.require_among({name for run in current for name in run.metrics})
    behind = behind_elsewhere(current)
    groups, left_out = grouped(current, _group_of), grouped(superseded, _group_of)
    found, also_tried = [], grouped(split_superseded(others)[0], _group_of)
    for key, group in groups.items():
        entries, own_behind = _entries(group, also_tried[key]), [run for run in group if run in behind]
        found.append(Standing(entries, decimals, superseded=left_out[key], behind=own_behind))
    variant_of: dict[Standing, str] = {}
    for namesakes in grouped(found, lambda standing: standing.title).values():
        if len(namesakes) > 1:
            variant_of |= zip(namesakes, variants([each.runs for each in namesakes]))
    return [replace(standing, variant=variant_of.get(standing, ""), rank_by=objective) for standing in found]


def _group_of(run: StoredRun) -> tuple[str, ...]:
    return (*run.record.place, run.record.comparable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Return the items by their keys, in the order given. A key that no item has gives an empty list."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def in_reading_order(found: Iterable[Standing]) -> list[Standing]:
    """Return the rankings with the test split first; within a mission, the longest phase and the lightweight set."""
    longest_first = sorted(found, key=lambda standing: natural(standing.record.phase), reverse=True)
    return sorted(
        longest_first,
        key=lambda s: (s.record.split, natural(s.record.mission), s.record.channels != "lightweight"),
    )


def natural(name: str) -> list[str | int]:
    """Return a key that sorts 3_months before 10_months."""
    return [int(part) if position % 2 else part for position, part in enumerate(re.split(r"(\d+)", name))]


def _entries(runs: Sequence[StoredRun], others: Sequence[StoredRun]) -> list[Entry]:
    by_entry = grouped(runs, entry_key)
    described = describe([seeds[0] for seeds in by_entry.values()])
    tried = grouped([*runs, *others], entry_key)
    choice_of = dict(zip(tried, choices(list(tried.values()))))
    named = zip(by_entry, labels_of(described), described)
    return [Entry(label, by_entry[key], choice_of[key], description) for key, label, description in named]
