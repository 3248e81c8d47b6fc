"""Naming entries and rankings by the settings that tell them from others of the same name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from esabench.conf_files import CONF, options
from esabench.config.overrides import flattened
from esabench.data.formats.reading import Reading
from esabench.store.migrate import edge_rule_of
from esabench.store.runs import StoredRun, last_request

_THRESHOLD, _MEMBERS = "detector.threshold._target_", "detector.model.members"
# The settings that decide what the test rows are, and how alarms on them are judged.
_OF_THE_GRID = ("period", "start", "end", "test_start", "monotonic", "causal")
_OF_THE_FILES = [field.name for field in fields(Reading)]
_DECIDING = (*(f"mission.{key}" for key in (*_OF_THE_GRID, *_OF_THE_FILES)), "beta", "metrics.", "bootstrap.")


def labels_among(detector: str, all_settings: Sequence[dict[str, Any]]) -> list[str]:
    """Return a label for each of a detector's entries: its name, with the settings that some other does not share.

    A threshold is named by its class, and its settings are compared only with those of the same class. `post.lead`
    is always named, because it moves alarms earlier.
    """
    everyone = _Values(all_settings)
    thresholds = list(dict.fromkeys(settings.get(_THRESHOLD) for settings in all_settings))
    by_threshold = {name: _Values([own for own in all_settings if own.get(_THRESHOLD) == name]) for name in thresholds}
    labels = []
    for settings, members in zip(all_settings, _members([settings.get(_MEMBERS) for settings in all_settings])):
        words, same_threshold = [detector], by_threshold[settings.get(_THRESHOLD)]
        for key, value in settings.items():
            rivals = same_threshold if key.startswith("detector.threshold.") and key != _THRESHOLD else everyone
            if not (value if key == "post.lead" else rivals.any_differs(key, value)):
                continue
            if key == _THRESHOLD:
                words.append(f"threshold={_class_of(value, thresholds)}")
            else:
                words.append(f"{key.removeprefix('detector.')}={members if key == _MEMBERS and members else value}")
        labels.append(" ".join(words))
    return labels


class _Values:
    """The keys whose values differ among some entries, and the keys that some of them lack."""

    def __init__(self, all_settings: Sequence[dict[str, Any]]) -> None:
        # By repr, since 1 and 1.0 are equal, but make two entries.
        pairs = {(key, repr(value)) for settings in all_settings for key, value in settings.items()}
        counts = Counter(key for key, _ in pairs)
        self._varying = {key for key, count in counts.items() if count > 1}
        self._lacking = set(counts) - set(counts).intersection(*all_settings)

    def any_differs(self, key: str, value: object) -> bool:
        return key in self._varying or (key in self._lacking and (value is not None or key.startswith("detector.")))


def _class_of(target: object, all_targets: Sequence[object]) -> str:
    """Return a built-in threshold's config name, or else the class's name, with its module if two share it."""
    if str(target) in _built_in_thresholds():
        return _built_in_thresholds()[str(target)]
    name = str(target).rpartition(".")[2]
    namesakes = {str(other) for other in all_targets if str(other).rpartition(".")[2] == name}
    return name if len(namesakes) == 1 else str(target)


@cache
def _built_in_thresholds() -> dict[str, str]:
    """Return the name of each config in conf/threshold, by its class."""
    return {yaml.safe_load(file.read_bytes())["_target_"]: name for name, file in options("threshold", [CONF]).items()}


def _are_members(value: object) -> bool:
    """Return whether a value lists an ensemble's members. A plug-in may use `members` for something else."""
    return isinstance(value, list) and all(isinstance(member, dict) and "name" in member for member in value)


def _members(ensembles: list[Any]) -> list[str | None]:
    """Return each ensemble's members, labelled among the ensembles that have the same ones. None for a non-ensemble."""
    by_names = defaultdict(list)
    for number, members in enumerate(ensembles):
        if _are_members(members):
            by_names[tuple(member["name"] for member in members)].append(number)
    texts: dict[int, str] = {}
    for names, numbers in by_names.items():
        by_member = [
            labels_among(name, [dict(flattened(ensembles[number][position], "detector.")) for number in numbers])
            for position, name in enumerate(names)
        ]
        texts |= {number: f"[{','.join(labels)}]" for number, *labels in zip(numbers, *by_member)}
    return [texts.get(number) for number in range(len(ensembles))]


def variants(groups: Sequence[Sequence[StoredRun]]) -> list[str]:
    """Return a text for each group of runs: the settings that set it apart, or else its path, data or code."""
    newest = [max(group, key=lambda run: last_request(run).time) for group in groups]
    settings = [_deciding_settings(run) for run in newest]
    keys = dict.fromkeys(key for own in settings for key in own)
    differing = [key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)]
    texts = [" ".join(f"{key}={own.get(key)}" for key in differing if _is_shown(key, own)) for own in settings]
    counts = Counter(texts)
    found = []
    for run, text in zip(newest, texts):
        if counts[text] > 1:
            twins = [other for other, other_text in zip(newest, texts) if other_text == text]
            text = f"{text} {_beyond_settings(run, twins)}".strip()
        found.append(text)
    return found


def unusual_settings(run: StoredRun) -> dict[str, Any]:
    """Return the settings that decide a run's ranking, where they are not its mission's or the official rules."""
    usual = _defaults(str(run.config["mission"]["name"]))
    # As text, since YAML reads as a date what a config holds as a string.
    return {key: value for key, value in _deciding_settings(run).items() if str(value) != str(usual.get(key))}


@cache
def _defaults(mission: str) -> dict[str, Any]:
    def read(file: Path, prefix: str = "") -> dict[str, Any]:
        return dict(flattened(yaml.load(file.read_bytes(), yaml.CSafeLoader), prefix))

    found = read(CONF / "data.yaml") | read(CONF / "evaluation.yaml") | {"metric": "[]"}
    found |= {"mission.causal": False, "edge_events": "drop"}
    missions = options("mission", [CONF])
    return found | read(missions[mission], "mission.") if mission in missions else found


def _deciding_settings(run: StoredRun) -> dict[str, Any]:
    deciding = (*_DECIDING, "mission.validation_start") if run.record.split == "validation" else _DECIDING
    settings = {key: value for key, value in flattened(run.config) if key.startswith(deciding) and value != {}}
    own_metrics = run.config["metrics"].get("own") or {}
    settings["mission.causal"] = bool(settings.get("mission.causal"))
    settings["edge_events"] = edge_rule_of(run.config)
    return settings | {"metric": f"[{','.join(own_metrics)}]"}


def _is_shown(key: str, settings: dict[str, Any]) -> bool:
    """Return False for the class of a user's metric, which `metric=[...]` names, and for an absent metric's keys."""
    if key.startswith("metrics.own."):
        return key in settings and not key.endswith("._target_")
    return True


def _beyond_settings(run: StoredRun, twins: Sequence[StoredRun]) -> str:
    path = run.config["mission"]["path"]
    same_path = [other for other in twins if other.config["mission"]["path"] == path]
    words = [f"mission.path={path}"] if len(same_path) < len(twins) else []
    if len(same_path) > 1:
        what = "data" if len({other.record.fingerprint for other in same_path}) > 1 else "metric code"
        if run is max(same_path, key=lambda other: last_request(other).time):
            words.append(f"latest {what}")
        else:
            words.append(f"{what} as of {last_request(run).time[:19]}Z")
    return " ".join(words)
