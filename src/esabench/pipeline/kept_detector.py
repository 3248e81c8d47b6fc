"""Writing a fitted detector into a run's folder, and opening it again for use on new telemetry."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from esabench import plug_in_calls
from esabench.config import components
from esabench.data.counters import Counter
from esabench.dataset.preparation import Preparation
from esabench.detectors.ensemble import Ensemble, Member
from esabench.errors import require_format
from esabench.files import read_json, write_json
from esabench.identity import objects
from esabench.pipeline.detector import Detector
from esabench.post.processing import PostProcessing
from esabench.protocols import Model, Storable, offers
from esabench.store import migrate
from esabench.store.object_codec import StateReader, StateWriter
from esabench.store.trust import Trust

FORMAT = 2
_DESCRIPTION, _ARRAYS = "detector.json", "arrays.npz"


def save_detector(
    folder: Path, detector: Detector, config: Mapping[str, Any], seed: int | None, preparation: Preparation
) -> None:
    """Write a fitted detector into a new folder. `config` and `seed` are those that it was built from."""
    folder.mkdir()
    states = StateWriter()
    description = {
        "format": FORMAT,
        "seed": seed,
        **_write_part(detector, config, folder, states),
        "post": asdict(detector.post),
        "memory": states.write(detector.memory),
        "preparation": asdict(preparation),
    }
    write_json(folder / _DESCRIPTION, description)
    np.savez(folder / _ARRAYS, allow_pickle=False, **states.arrays)


def _write_part(detector: Detector, config: Mapping[str, Any], folder: Path, states: StateWriter) -> dict[str, Any]:
    """Return the JSON of a model and its threshold. Arrays go to `states`, and a model's own files into `folder`."""
    model = detector.model
    if isinstance(model, Ensemble):
        members = zip(detector.members, config["model"]["members"])
        written = {"members": [_write_part(*each, folder, states) for each in members], "votes": model.votes}
    else:
        written = _write_storable(model, config["model"], folder, states) or {"state": states.write_or_pickle(model)}
    return {"name": detector.name, "model": written, "threshold": states.write_or_pickle(detector.threshold)}


def _write_storable(model: Model, config: object, folder: Path, states: StateWriter) -> dict[str, Any] | None:
    """Call a model's `save`, and return how to rebuild it. Return None if it has no `save`, or that writes nothing."""
    if not offers(model, Storable):
        return None
    own = folder / f"saved_{len(list(folder.iterdir()))}"
    plug_in_calls.save(model, own)
    if not any(own.iterdir()):
        own.rmdir()
        return None
    if components.is_component(config):
        return {"folder": own.name, "config": config}
    taken = components.parameters_of_class(type(model))
    arguments = {name: value for name, value in objects.arguments_of(model).items() if name in taken}
    return {"folder": own.name, "class": states.write(type(model)), "arguments": states.write_or_pickle(arguments)}


def open_detector(folder: Path, trust: Trust, device: str) -> Detector:
    """Open what `save_detector` wrote. Only a model with its own `load` goes on `device`; the rest use the CPU."""
    description = read_json(folder / _DESCRIPTION)
    require_format(description["format"], FORMAT, folder / _DESCRIPTION)
    description = migrate.upgrade_kept_detector(description)

    def read_part(part: Mapping[str, Any]) -> Member:
        return Member(part["name"], read_model(part["model"]), states.read(part["threshold"]))

    def read_model(model: Mapping[str, Any]) -> Any:
        if "members" in model:
            return Ensemble([read_part(member) for member in model["members"]], model["votes"])
        if "state" in model:
            return migrate.upgrade_kept_model(states.read(model["state"]))
        blank = _unfitted(model, states, trust, description["seed"], device)
        return plug_in_calls.loaded(blank, folder / Path(model["folder"]).name)

    with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
        states = StateReader(arrays, trust)
        parts, memory = read_part(description), states.read(description["memory"])
    counters = {name: Counter(**own) for name, own in description["preparation"]["counters"].items()}
    preparation = Preparation(**description["preparation"] | {"counters": counters})
    post = PostProcessing(**description["post"])
    return Detector(parts.name, parts.model, parts.threshold, post, device, memory, preparation)


def _unfitted(model: Mapping[str, Any], states: StateReader, trust: Trust, seed: int | None, device: str) -> Any:
    """Build a model that has its own `load`, from the config or the constructor's arguments that were stored."""
    if "config" in model:
        for part in components.components_in(model["config"]):
            module, _, name = str(part["_target_"]).rpartition(".")
            trust.locate(module, name)
        return components.build("model", model["config"], seed, device)
    arguments = states.read(model["arguments"])
    if "device" in arguments:
        arguments["device"] = device
    return states.read(model["class"])(**arguments)
