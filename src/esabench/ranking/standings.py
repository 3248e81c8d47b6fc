"""Sorting runs into groups that may be compared, and ranking each group."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

import pandas as pd

from esabench.metrics.ranking import HIERARCHY, Rank, rank
from esabench.metrics.registry import METRICS
from esabench.metrics.uncertainty import Bootstrap
from esabench.ranking.current import behind_elsewhere, entry_key, settings_of, split_superseded
from esabench.ranking.labels import label_among, variants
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

    @property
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
        """Means over the seeds that define each metric; empty unless every seed finished."""
        if not self.ok:
            return {}
        if len(self.runs) == 1:
            return self.runs[0].metrics
        by_name = {name: self.values(name) for name in dict.fromkeys(name for run in self.runs for name in run.metrics)}
        return {name: fmean(values) if values else None for name, values in by_name.items()}

    def values(self, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.runs if run.metrics.get(metric) is not None]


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

    @property
    def has_events(self) -> bool:
        return any(entry.metrics.get("events") for entry in self.entries)

    @cached_property
    def ranking(self) -> list[tuple[Rank, Entry]]:
        """The ranked entries, best first: all but chance baselines and failed ones, or none without events."""
        ranked = {entry.label: entry for entry in self.entries if entry.ok and self.has_events and not entry.is_chance}
        places = rank({label: entry.metrics for label, entry in ranked.items()}, self.decimals, HIERARCHY)
        return [(place, ranked[place.name]) for place in places]

    @property
    def ranked(self) -> list[Entry]:
        return [entry for _, entry in self.ranking]

    @property
    def unranked(self) -> list[Entry]:
        ranked = set(self.ranked)
        return sorted((entry for entry in self.entries if entry not in ranked), key=lambda entry: entry.is_chance)

    @property
    def chance(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_chance and entry.ok]

    @property
    def finished(self) -> list[Entry]:
        """The entries that did not fail: the best first, and the chance baselines last."""
        return self.ranked + [entry for entry in self.unranked if entry.ok]

    @property
    def is_test_sweep(self) -> bool:
        """Whether one detector's settings compete on the test split."""
        names = [entry.detector for entry in self.entries]
        return self.record.split == "test" and len(set(names)) < len(names)

    def no_better_than_chance(self, entry: Entry, metric: str) -> bool:
        """Return whether some chance baseline does as well. A perfect score is exempt, since none could be better."""
        own, rivals = entry.metrics.get(metric), [chance.metrics.get(metric) for chance in self.chance]
        if entry.is_chance or own is None:
            return False
        own, rivals = round(own, self.decimals), [round(rival, self.decimals) for rival in rivals if rival is not None]
        if METRICS[metric].higher_is_better:
            return own < 1 and any(own <= rival for rival in rivals)
        return own > 0 and any(own >= rival for rival in rivals)


def marked(title: str, origin: str) -> str:
    """Return a title that says so if its data is simulated."""
    return f"{title} (simulated data)" if origin == "simulated" else title


def standings(runs: Iterable[StoredRun], decimals: int = 3) -> list[Standing]:
    """Return a ranking for each group of current runs that may be compared."""
    current, superseded = split_superseded(runs)
    behind = behind_elsewhere(current)
    groups, left_out = grouped(current, _group_of), grouped(superseded, _group_of)
    found = [
        Standing(_entries(group), decimals, superseded=left_out[key], behind=[run for run in group if run in behind])
        for key, group in groups.items()
    ]
    variant_of: dict[Standing, str] = {}
    for namesakes in grouped(found, lambda standing: standing.title).values():
        if len(namesakes) > 1:
            variant_of |= zip(namesakes, variants([each.runs for each in namesakes]))
    return [replace(standing, variant=variant_of.get(standing, "")) for standing in found]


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


def _entries(runs: Sequence[StoredRun]) -> list[Entry]:
    """Return the runs by entry. A detector that ran with several settings is labelled by those that differ."""
    by_entry, entries = grouped(runs, entry_key).values(), []
    by_detector = grouped((seeds[0] for seeds in by_entry), lambda run: run.detector)
    for seeds in by_entry:
        siblings = [settings_of(run) for run in by_detector[seeds[0].detector]]
        entries.append(Entry(label_among(seeds[0].detector, settings_of(seeds[0]), siblings), seeds))
    return entries
