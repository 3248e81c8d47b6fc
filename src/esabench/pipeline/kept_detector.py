"""A fitted detector in a run's folder, with all that it takes to use it on new telemetry."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from esabench import plug_in_calls
from esabench.config import components
from esabench.data.alarms import Alarms
from esabench.data.counters import Counter
from esabench.data.telemetry import Telemetry
from esabench.dataset.preparation import Preparation
from esabench.detectors.ensemble import Ensemble, Member
from esabench.errors import require_format
from esabench.files import read_json, write_json
from esabench.identity import objects
from esabench.pipeline.detect import FittedDetector
from esabench.pipeline.job import Job
from esabench.pipeline.off_grid import at_sample_times
from esabench.pipeline.unjudged import warn_of_unjudged_rows
from esabench.post.memory import RareEventMemory
from esabench.post.processing import PostProcessing
from esabench.protocols import Model, ScoresSamples, Storable, Threshold, offers
from esabench.store.object_codec import StateReader, StateWriter
from esabench.store.trust import Trust

FORMAT = 2
_DESCRIPTION, _ARRAYS = "detector.json", "arrays.npz"


@dataclass(frozen=True, eq=False)
class KeptDetector:
    name: str
    model: Model
    threshold: Threshold
    post: PostProcessing
    memory: RareEventMemory | None
    preparation: Preparation

    def alarms(self, data: Telemetry) -> Alarms:
        """Return the alarms on some telemetry, by the steps of a job that come after fitting."""
        scores = plug_in_calls.scores_of(self.name, self.model, data)
        warn_of_unjudged_rows(self.name, self.model, self.threshold, data, scores)
        alarms = Alarms.from_flags(
            plug_in_calls.flags_of(self.name, self.threshold, data, scores), data.grid, data.targets
        )
        if offers(self.model, ScoresSamples):
            alarms = at_sample_times(alarms, self.model, data, plug_in_calls.levels_of(self.threshold, data))
        return self.post.apply_with(self.memory, alarms, data)


def keep(job: Job, fitted: FittedDetector, folder: Path) -> None:
    """Write a job's fitted detector into a new folder."""
    folder.mkdir()
    states = StateWriter()
    description = {
        "format": FORMAT,
        "seed": job.seed,
        **_written(fitted, job.detector, folder, states),
        "post": asdict(job.post),
        "memory": states.write(job.post.memory_of(fitted.train)),
        "preparation": asdict(Preparation.of(job.dataset)),
    }
    write_json(folder / _DESCRIPTION, description)
    np.savez(folder / _ARRAYS, allow_pickle=False, **states.arrays)


def _written(fitted: FittedDetector, config: Mapping[str, Any], folder: Path, states: StateWriter) -> dict[str, Any]:
    """Return the description of a detector's model and threshold."""
    model = fitted.fit.model
    if isinstance(model, Ensemble):
        configs = config["model"]["members"]
        members = [_written(each, own, folder, states) for each, own in zip(fitted.members, configs)]
        written = {"members": members, "votes": model.votes}
    else:
        written = _saved_by_itself(model, config["model"], folder, states) or {"state": states.write(model)}
    return {"name": fitted.detector.name, "model": written, "threshold": states.write(fitted.detector.threshold)}


def _saved_by_itself(model: Model, config: object, folder: Path, states: StateWriter) -> dict[str, Any] | None:
    """Return how to make and load a model that has `save` and `load`. None if it has not, or saves nothing."""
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
    return {"folder": own.name, "class": states.write(type(model)), "arguments": states.write(arguments)}


def open_kept(folder: Path, trust: Trust, device: str) -> KeptDetector:
    """Return what `keep` wrote. A model that has its own `load` is put on the device, and any other on the CPU."""
    description = read_json(folder / _DESCRIPTION)
    require_format(description["format"], FORMAT, folder / _DESCRIPTION)
    with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
        opener = _Opener(folder, trust, StateReader(arrays, trust), description["seed"], device)
        member, memory = opener.detector(description), opener.states.read(description["memory"])
    counters = {name: Counter(**own) for name, own in description["preparation"].get("counters", {}).items()}
    preparation = Preparation(**description["preparation"] | {"counters": counters})
    post = PostProcessing(**description["post"])
    return KeptDetector(member.name, member.model, member.threshold, post, memory, preparation)


@dataclass(frozen=True)
class _Opener:
    folder: Path
    trust: Trust
    states: StateReader
    seed: int | None
    device: str

    def detector(self, description: Mapping[str, Any]) -> Member:
        return Member(
            description["name"], self._model(description["model"]), self.states.read(description["threshold"])
        )

    def _model(self, description: Mapping[str, Any]) -> Any:
        if "members" in description:
            return Ensemble([self.detector(member) for member in description["members"]], description["votes"])
        if "state" in description:
            return self.states.read(description["state"])
        if "config" in description:
            for part in components.components_in(description["config"]):
                module, _, name = str(part["_target_"]).rpartition(".")
                self.trust.locate(module, name)
            blank = components.build("model", description["config"], self.seed, self.device)
        else:
            arguments = self.states.read(description["arguments"])
            if "device" in arguments:
                arguments["device"] = self.device
            blank = self.states.read(description["class"])(**arguments)
        return plug_in_calls.loaded(blank, self.folder / Path(description["folder"]).name)
