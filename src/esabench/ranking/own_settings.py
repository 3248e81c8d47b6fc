"""The settings that go without saying: those of a detector's own config, and the defaults of the other keys.

Values are held as text. So 1 differs from 1.0, as it does between entries, and a date equals the string for it.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from esabench.conf_files import CONF, built_in_options, options
from esabench.config.composing import built_in_detector
from esabench.config.overrides import flattened
from esabench.store.labels import read_own_settings
from esabench.store.runs import StoredRun

THRESHOLD = "detector.threshold._target_"
OF_THE_DETECTOR = ("detector.", "post.", "refit_")
"""The beginnings of the keys that say how alarms are made. All others are of the data and the scoring."""


def as_text(config: dict[str, Any]) -> dict[str, str]:
    """Return the detector's part of a config, flat and as text."""
    return {key: str(value) for key, value in flattened(config) if key.startswith(OF_THE_DETECTOR) and value != {}}


def own_settings(run: StoredRun, detector: str) -> dict[str, str]:
    """Return the settings that a detector has on a run's data if none is typed.

    Keys under `detector` are missing if no config file is known: for an object, or a detector that was given a name.
    """
    mission = run.config["mission"]
    if detector in built_in_options("detector"):
        data = {key: run.config[key] for key in ("phase", "channels")} | {"mission": {"presets": mission["presets"]}}
        own = _built_in(detector, json.dumps(data))
    else:
        own = read_own_settings(run, detector)
    return defaults_on(str(mission["name"])) | _after_the_alarms() | own


def with_threshold(own: dict[str, str], target: object) -> dict[str, str]:
    """Return a detector's own settings, with those of another class of threshold in place of its own threshold's."""
    if own.get(THRESHOLD, str(target)) == str(target):
        return own
    kept = {key: text for key, text in own.items() if key == THRESHOLD or not key.startswith("detector.threshold.")}
    _, settings = built_in_thresholds().get(str(target), ("", {}))
    return settings | kept


@cache
def built_in_thresholds() -> dict[str, tuple[str, dict[str, str]]]:
    """Return the name and the settings of each config in conf/threshold, by its class."""
    every = {name: _read(file, "detector.threshold.") for name, file in options("threshold", [CONF]).items()}
    return {settings[THRESHOLD]: (name, settings) for name, settings in every.items()}


def defaults_on(mission: str) -> dict[str, str]:
    """Return the defaults of the data and the scoring, with the official rules."""
    return _defaults_on(mission if mission in built_in_options("mission") else None)


@cache
def _defaults_on(mission: str | None) -> dict[str, str]:
    found = _read(CONF / "data.yaml") | _read(CONF / "evaluation.yaml")
    found |= {"metric": "[]", "mission.causal": "False", "edge_events": "drop", "silenced": "False"}
    return found | _read(CONF / "mission" / f"{mission}.yaml", "mission.") if mission else found


@cache
def _after_the_alarms() -> dict[str, str]:
    return {key: text for key, text in _read(CONF / "run.yaml").items() if key.startswith(OF_THE_DETECTOR)}


@cache
def _built_in(detector: str, data: str) -> dict[str, str]:
    return as_text({"detector": built_in_detector(detector, json.loads(data))})


def _read(file: Path, prefix: str = "") -> dict[str, str]:
    return {key: str(value) for key, value in flattened(yaml.load(file.read_bytes(), yaml.CSafeLoader), prefix)}
