"""Sorting runs into groups that may be compared, and ranking each group."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import pandas as pd

from esabench.config.overrides import flattened
from esabench.metrics.ranking import HIERARCHY, Place, rank
from esabench.store.runs import Run


@dataclass(frozen=True, eq=False)
class Entry:
    """One detector with one set of settings: a run for each seed."""

    label: str
    runs: list[Run]

    @property
    def ok(self) -> bool:
        return all(run.ok for run in self.runs)

    @property
    def is_chance(self) -> bool:
        return bool(self.runs[0].record["chance"])

    @property
    def status(self) -> str:
        return next(
            (str(run.record["status"]) for run in self.runs if not run.ok), "chance" if self.is_chance else "ok"
        )

    @cached_property
    def blocks(self) -> list[pd.DataFrame]:
        return [run.table("blocks") for run in self.runs]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Means over the seeds that define each metric; empty unless every seed finished."""
        if not self.ok or len(self.runs) == 1:
            return self.runs[0].metrics if self.ok else {}
        return {name: fmean(values) if (values := self.values(name)) else None for name in self.runs[0].metrics}

    def values(self, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.runs if run.metrics.get(metric) is not None]


@dataclass(frozen=True, eq=False)
class Standing:
    """The runs on one mission, phase and channel set that were scored alike."""

    entries: list[Entry]
    decimals: int = 3
    variant: str = ""
    """Tells it from others of its title, which differ in their data, grid or scoring."""

    @property
    def record(self) -> dict[str, Any]:
        return self.entries[0].runs[0].record

    @property
    def title(self) -> str:
        record = self.record
        events = record["events"] if isinstance(record["events"], str) else str(record["events"])
        parts = [record["mission"], record["phase"], record["channels"], f"events: {events}"]
        parts += ["validation split"] * (record["split"] == "validation")
        parts += [f"variant {self.variant}"] * bool(self.variant)
        return " / ".join(parts) + " (simulated data)" * (record["origin"] == "simulated")

    @property
    def has_events(self) -> bool:
        return any(entry.metrics.get("events") for entry in self.entries)

    @cached_property
    def ranking(self) -> list[tuple[Place, Entry]]:
        """Chance baselines and failed entries are not ranked, and without events none is."""
        ranked = {entry.label: entry for entry in self.entries if entry.ok and self.has_events and not entry.is_chance}
        places = rank({label: entry.metrics for label, entry in ranked.items()}, self.decimals, HIERARCHY)
        return [(place, ranked[place.name]) for place in places]

    @property
    def unranked(self) -> list[Entry]:
        ranked = [entry for _, entry in self.ranking]
        return sorted((entry for entry in self.entries if entry not in ranked), key=lambda entry: entry.is_chance)

    @property
    def chance(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_chance and entry.ok]

    @property
    def finished(self) -> list[Entry]:
        """Best first, and chance last."""
        return [entry for _, entry in self.ranking] + [entry for entry in self.unranked if entry.ok]

    @property
    def is_test_sweep(self) -> bool:
        """Whether one detector's settings compete on the test split."""
        names = [entry.runs[0].detector for entry in self.entries]
        return self.record["split"] == "test" and len(set(names)) < len(names)

    def no_better_than_chance(self, entry: Entry, metric: str) -> bool:
        own, rivals = entry.metrics.get(metric), [chance.metrics.get(metric) for chance in self.chance]
        if entry.is_chance or own is None:
            return False
        return any(round(own, self.decimals) <= round(rival, self.decimals) for rival in rivals if rival is not None)


def standings(runs: Iterable[Run], decimals: int = 3) -> list[Standing]:
    groups = defaultdict(list)
    for run in runs:
        groups[tuple(run.record[key] for key in ("mission", "phase", "channels", "comparable"))].append(run)
    found = [Standing(_entries(group), decimals) for group in groups.values()]
    titles = Counter(standing.title for standing in found)
    return [replace(s, variant=s.record["comparable"][:6]) if titles[s.title] > 1 else s for s in found]


def in_reading_order(found: Iterable[Standing]) -> list[Standing]:
    """The test split first; within a mission, the longest phase and the lightweight set."""
    longest_first = sorted(found, key=lambda standing: natural(standing.record["phase"]), reverse=True)
    return sorted(
        longest_first,
        key=lambda s: (s.record["split"], natural(s.record["mission"]), s.record["channels"] != "lightweight"),
    )


def natural(name: str) -> list[str | int]:
    """A key that sorts 3_months before 10_months."""
    return [int(part) if position % 2 else part for position, part in enumerate(re.split(r"(\d+)", name))]


def settings_of(run: Run) -> dict[str, Any]:
    """What can tell two comparable runs of a detector apart, under the keys that a user would type."""
    shared = ("paths", "device", "timeout", "seed", "tie_decimals", "max_epochs", "max_steps", "silence_always_on")
    settings = dict(flattened({key: value for key, value in run.config.items() if key not in shared}))
    settings["silenced"] = bool(run.record.get("silenced"))
    return {
        key: value
        for key, value in settings.items()
        if key not in ("mission.path", "mission.trust_pickles", "detector.output")
    }


def _entries(runs: Sequence[Run]) -> list[Entry]:
    """A detector that ran with several settings is labelled by those that differ."""
    by_label: dict[str, dict[int | None, Run]] = defaultdict(dict)
    settings = {run: settings_of(run) for run in runs}
    for run in runs:
        others = [settings[other] for other in runs if other.detector == run.detector]
        differing = [
            f"{key.removeprefix('detector.')}={value}"
            for key, value in settings[run].items()
            if any(other.get(key) != value for other in others)
        ]
        seeds = by_label[" ".join([run.detector, *differing])]
        # Only an edit to a plug-in or to an alarm file repeats all settings: the latest run stands.
        seeds[run.record["seed"]] = max(run, seeds.get(run.record["seed"], run), key=lambda r: r.record["finished"])
    return [Entry(label, list(seeds.values())) for label, seeds in by_label.items()]
