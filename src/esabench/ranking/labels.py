"""Naming an entry by what tells it from the other entries of its detector."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import yaml

from esabench.conf_files import CONF, options
from esabench.config.composing import Config
from esabench.config.overrides import flattened

_THRESHOLD, _MEMBERS = "detector.threshold._target_", "detector.model.members"


def label_among(detector: str, settings: dict[str, Any], all_settings: Sequence[dict[str, Any]]) -> str:
    """Return a detector's name, with those of its settings that some other entry of it does not share.

    A threshold is named by its class, and its settings are compared only with those of the same class. `post.lead`
    is always named, because it moves alarms earlier.
    """
    words = [detector]
    same_threshold = [other for other in all_settings if other.get(_THRESHOLD) == settings.get(_THRESHOLD)]
    for key, value in settings.items():
        rivals = same_threshold if key.startswith("detector.threshold.") and key != _THRESHOLD else all_settings
        is_shown = bool(value) if key == "post.lead" else any(_differs(key, value, other) for other in rivals)
        if not is_shown:
            continue
        if key == _THRESHOLD:
            words.append(f"threshold={_class_of(value, [other.get(key) for other in all_settings])}")
        elif key == _MEMBERS and _are_members(value):
            words.append(f"model.members={_members(value, [other.get(key) for other in all_settings])}")
        else:
            words.append(f"{key.removeprefix('detector.')}={value}")
    return " ".join(words)


def _class_of(target: object, all_targets: list[object]) -> str:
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


def _members(members: list[Config], ensembles: list[Any]) -> str:
    """Return an ensemble's members, each labelled among those of the ensembles that have the same ones."""
    names = [member["name"] for member in members]
    namesakes = [each for each in ensembles if _are_members(each) and [member["name"] for member in each] == names]
    labels = []
    for position, member in enumerate(members):
        rivals = [dict(flattened(each[position], "detector.")) for each in namesakes]
        labels.append(label_among(member["name"], dict(flattened(member, "detector.")), rivals))
    return f"[{','.join(labels)}]"


def _differs(key: str, value: object, other: dict[str, Any]) -> bool:
    if key not in other:
        return value is not None or key.startswith("detector.")
    return repr(other[key]) != repr(value)  # 1 and 1.0 are equal, but make two entries.
