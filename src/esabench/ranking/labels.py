"""Naming the entries of a table: by the user's label, or by the settings that differ from the detector's own."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from esabench.conf_files import built_in_options
from esabench.config.overrides import flattened
from esabench.pipeline.job import BUDGET
from esabench.ranking.current import label_key, settings_of
from esabench.ranking.own_settings import OF_THE_DETECTOR, THRESHOLD, built_in_thresholds, own_settings, with_threshold
from esabench.store.labels import read_label
from esabench.store.runs import StoredRun
from esabench.store.winners import chosen_from

_MEMBERS = "detector.model.members"
_BUDGET = {f"detector.model.{key}": key for key in BUDGET}
_WIDEST_TRIAL = 60  # Characters.
_Words = dict[str, Any]
"""The settings that a label names."""


@dataclass(frozen=True, eq=False)
class Described:
    """What the label of an entry, or of an ensemble's member, is made from."""

    detector: str
    run: StoredRun
    settings: dict[str, Any]
    own: dict[str, str]
    """The settings that go without saying."""
    given: tuple[str, str] | None = None
    """When the user labelled it, and how."""
    by_mission: tuple[str, ...] = ()
    """In place of `settings`, the `identity` of each part of an entry whose settings differ between missions."""

    @classmethod
    def of(cls, detector: str, run: StoredRun, settings: dict[str, Any], own: dict[str, str]) -> "Described":
        if "detector.model._target_" not in settings:  # An object or imported alarms may be named like a config.
            own = {key: text for key, text in own.items() if not key.startswith("detector.")}
        return cls(detector, run, settings, with_threshold(own, settings.get(THRESHOLD)))

    @cached_property
    def members(self) -> list["Described"]:
        """An ensemble's members. A plug-in may use `members` for something else."""
        members = self.settings.get(_MEMBERS)
        if not isinstance(members, list) or not all(isinstance(each, dict) and "name" in each for each in members):
            return []
        found = []
        for member in members:
            name, settings = str(member["name"]), {key: value for key, value in member.items() if key != "_target_"}
            found.append(self.of(name, self.run, dict(flattened(settings, "detector.")), own_settings(self.run, name)))
        return found

    def is_own(self, key: str) -> bool:
        value = self.settings[key]
        return str(value) == self.own.get(key, None if key.startswith("detector.") else "None")

    def has_own_members(self, labels: list[str]) -> bool:
        return len(labels) == len(self.members) and str(labels) == self.own.get(_MEMBERS)

    @cached_property
    def changed(self) -> set[str]:
        """The keys that its label names whatever else is in the table.

        They leave out the budget that a command gives to all networks, and any part whose own config is unknown.
        """
        parts = {key.rpartition(".")[0] for key in (THRESHOLD, "detector.model._target_") if key in self.own}
        keys = {key for key in self.settings if key.startswith(("post.", "refit_", *parts)) and not self.is_own(key)}
        if self.members and self.has_own_members([each.detector for each in self.members if not each.changed]):
            keys.discard(_MEMBERS)
        return keys - {key for key, shared in _BUDGET.items() if self.run.config.get(shared)}

    @cached_property
    def identity(self) -> str:
        """A text that is equal for equal settings. A built-in's own are left out, since the mission decides some."""
        own = self.own if self.detector in built_in_options("detector") else {}
        texts = {key: repr(value) for key, value in self.settings.items() if str(value) != own.get(key)}
        texts = {key: text for key, text in texts.items() if text != "None" or key.startswith("detector.")}
        absent = [key for key in own if key.startswith("detector.") and key not in self.settings]
        return json.dumps([texts, absent, *self.by_mission], sort_keys=True)


def describe(runs: Sequence[StoredRun]) -> list[Described]:
    """Return the description of each entry of one ranking, given a run of each."""
    own = {detector: own_settings(run, detector) for detector, run in {run.detector: run for run in runs}.items()}
    found = [Described.of(run.detector, run, settings_of(run), own[run.detector]) for run in runs]
    return [replace(each, given=read_label(each.run, label_key(each.run))) for each in found]


def without_data(entries: Sequence[Described]) -> list[Described]:
    """Return a ranking's entries without the settings of its data and scoring, except those that set one apart."""
    found = []
    for each, words in zip(entries, _named_settings(entries)):
        kept = {key: value for key, value in each.settings.items() if key.startswith(OF_THE_DETECTOR) or key in words}
        found.append(replace(each, settings=kept))
    return found


def joined(parts: Sequence[Described]) -> Described:
    """Return the description of an entry on several missions or series. It has the label that was given last."""
    whole = replace(parts[0], given=max((each.given for each in parts if each.given), default=None))
    distinct = {each.identity: each for each in parts}
    if len(distinct) == 1:
        return whole
    names = {_automatic_labels([each])[0] for each in distinct.values()}
    name = names.pop() if len(names) == 1 else f"{whole.detector} (settings by mission)"
    return replace(whole, detector=name, settings={}, own={}, by_mission=tuple(sorted(distinct)))


def labels_of(entries: Sequence[Described]) -> list[str]:
    """Return a distinct label for each entry. One that the user gave to several is followed by what each entry is."""
    forms = [
        [each.given[1], f"{each.given[1]} ({label})"] if each.given else [label]
        for each, label in zip(entries, _automatic_labels(entries))
    ]
    return _shortest_distinct(forms)


def _automatic_labels(entries: Sequence[Described]) -> list[str]:
    """Return a distinct label for each entry: its detector's name, and the settings that are not its own."""
    forms = [list(_forms(each, words)) for each, words in zip(entries, _named_settings(entries))]
    return _shortest_distinct(forms)


def _named_settings(entries: Sequence[Described]) -> list[_Words]:
    """Return the settings that name each entry: those it has changed, and other unusual ones that its rivals lack.

    Its rivals are the entries of the same detector. A threshold's settings are compared only within its class.
    """
    rivals: dict[tuple[object, ...], list[Described]] = defaultdict(list)
    for each in entries:
        rivals[each.detector,].append(each)
        rivals[each.detector, each.settings.get(THRESHOLD)].append(each)
    varying = {key: _varying(group) for key, group in rivals.items()}
    members, found = _member_lists(entries), []
    classes = {str(value) for each in entries for key, value in each.settings.items() if key.endswith("._target_")}
    for each in entries:
        of_class = varying[each.detector, each.settings.get(THRESHOLD)]
        keys = {key for key in varying[each.detector,] if key in of_class or not _is_threshold_setting(key)}
        keys = each.changed | {key for key in keys if key in each.settings and not each.is_own(key)}
        ordered = sorted((key for key in each.settings if key in keys), key=lambda key: not key.startswith("detector."))
        words = {key: each.settings[key] for key in ordered}
        words |= {key: _class_of(str(value), classes) for key, value in words.items() if key.endswith("._target_")}
        if each.members and _MEMBERS in words:
            words[_MEMBERS] = f"[{','.join(members[each])}]"
            if each.has_own_members(members[each]):
                del words[_MEMBERS]
        found.append(words)
    return found


def _is_threshold_setting(key: str) -> bool:
    return key.startswith("detector.threshold.") and key != THRESHOLD


def _varying(entries: Sequence[Described]) -> set[str]:
    """Return the keys whose values differ among some entries, or that some of them lack."""
    first, found = {key: repr(value) for key, value in entries[0].settings.items()}, set()
    for other in (each.settings for each in entries[1:]):
        # By repr, since 1 and 1.0 are equal, but make two entries.
        found |= {key for key, value in other.items() if repr(value) != first.get(key)} | (first.keys() - other.keys())
    return found


def _class_of(target: str, all_targets: set[str]) -> str:
    """Return a built-in threshold's config name, or else the class's name, with its module if two share it."""
    if target in built_in_thresholds():
        return built_in_thresholds()[target][0]
    name = target.rpartition(".")[2]
    return name if sum(other.rpartition(".")[2] == name for other in all_targets) == 1 else target


def _member_lists(entries: Sequence[Described]) -> dict[Described, list[str]]:
    """Return the labels of each ensemble's members. Each is labelled among those in its place in like ensembles."""
    alike = defaultdict(list)
    for each in entries:
        if each.members:
            alike[tuple(member.detector for member in each.members)].append(each)
    texts = {}
    for names, ensembles in alike.items():
        by_place = [_named_settings(members) for members in zip(*(each.members for each in ensembles))]
        for each, *words in zip(ensembles, *by_place):
            texts[each] = list(map(_text, names, words))
    return texts


def _forms(entry: Described, words: _Words) -> Iterator[str]:
    """Yield the labels that an entry may have, the shortest first. Those of a search's runs can be shortened."""
    searched = [key for key in words if key.startswith(("detector.", "post.")) and key not in ("post.lead", *_BUDGET)]
    if len(searched) > 1 and entry.run.record.split == "validation":
        for digits in (2, 3):
            yield from _cut_to_fit(entry.detector, {key: _rounded(value, digits) for key, value in words.items()})
    elif len(searched) > 1 and chosen_from(entry.run):
        for count in range(len(searched) + 1):
            shown = {key: _rounded(value, 2) for key, value in words.items() if key not in searched[count:]}
            yield _text(f"{entry.detector} tuned", shown)
    yield _text(entry.detector, words)


def _cut_to_fit(name: str, words: _Words) -> list[str]:
    """Return the longest label with only the first settings that fits a table's column, and all longer ones."""
    settings = list(words.items())
    texts = [f"{_text(name, dict(settings[:count]))} ..." for count in range(1, len(settings))] + [_text(name, words)]
    return texts[max((position for position, text in enumerate(texts) if len(text) <= _WIDEST_TRIAL), default=0) :]


def _rounded(value: Any, digits: int) -> Any:
    """Round a float of over three digits, as a search draws. Of one like 0.9987, the distance from 1 is rounded."""
    if not isinstance(value, float) or not math.isfinite(value) or value == float(f"{value:.3g}"):
        return value
    size = 1 - value if 0.9 < value < 1 else abs(value)
    return round(value, max(digits - 1 - math.floor(math.log10(size)), 0))


def _text(name: str, words: _Words) -> str:
    keys = [key.removeprefix("detector.").removesuffix("._target_") for key in words]
    return " ".join([name, *(f"{key}={value}" for key, value in zip(keys, words.values()))])


def _shortest_distinct(forms: Sequence[list[str]]) -> list[str]:
    """Return the first of each entry's forms that no other entry has. If the last are equal too, they are numbered."""
    left = list(forms)
    while True:
        counts = Counter(own[0] for own in left)
        longer = [own[1:] if counts[own[0]] > 1 and len(own) > 1 else own for own in left]
        if longer == left:
            break
        left = longer
    taken: dict[str, None] = {}
    for text, *_ in left:
        label, number = text, 1
        while label in taken or (number > 1 and label in counts):
            number += 1
            label = f"{text} #{number}"
        taken[label] = None
    return list(taken)
