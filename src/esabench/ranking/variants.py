"""Naming a ranking by the settings that tell it from others of the same title."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from esabench.config.overrides import flattened
from esabench.data.formats.reading import Reading
from esabench.ranking.own_settings import defaults_on
from esabench.store.migrate import edge_rule_of
from esabench.store.runs import StoredRun, last_request

# The settings that decide what the test rows are, and how alarms on them are judged.
_OF_THE_GRID = ("period", "start", "end", "test_start", "monotonic", "causal")
_OF_THE_FILES = [field.name for field in fields(Reading)]
_DECIDING = (*(f"mission.{key}" for key in (*_OF_THE_GRID, *_OF_THE_FILES)), "beta", "metrics.", "bootstrap.")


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
    usual = defaults_on(str(run.config["mission"]["name"]))
    return {key: value for key, value in _deciding_settings(run).items() if str(value) != str(usual.get(key))}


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
