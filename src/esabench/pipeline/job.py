"""One detector on one dataset. A job builds its components, and holds its code, its keys and its store."""

import uuid
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from esabench.config import components
from esabench.config.composing import ENSEMBLE, Config
from esabench.config.settings import JobSettings, setting
from esabench.dataset.dataset import Dataset
from esabench.dataset.datasets import Datasets
from esabench.dataset.missions import needs_download
from esabench.errors import require_known
from esabench.identity import shipped
from esabench.identity.job import JobCode, JobKeys
from esabench.identity.keys import identity_of_object
from esabench.pipeline.detector import Detector
from esabench.pipeline.evaluate import EvaluationSettings
from esabench.pipeline.job_store import JobStore, Place
from esabench.protocols import Metric
from esabench.store.runs import StoredRun

ROLES = ("model", "threshold")
BUDGET = ("max_epochs", "max_steps")
_DETECTOR_KEYS = ("name", "chance", "model", "threshold", "declares", "output")


class Job(JobSettings):
    """One detector on one dataset, with checked settings.

    `objects` maps "model" or "threshold" to a Python object that replaces the one in the config.
    `command` is an id that the jobs of one command share, so that with force=true they compute common stages once.
    """

    def __init__(
        self,
        config: Config,
        datasets: Datasets | None = None,
        objects: Mapping[str, object] | None = None,
        command: str | None = None,
    ) -> None:
        super().__init__(config)
        self.evaluation = EvaluationSettings.of(config)
        self._datasets, self.objects = datasets or Datasets(), dict(objects or {})
        self.command = command or uuid.uuid4().hex
        self.forced_by = self.command if self.force else None

        self.detector = _with_budget(setting(config, "detector", dict), config)
        """The detector's config. A Python object appears in it as its class and its arguments."""
        for key in self.detector:
            require_known("key of a detector", key, _DETECTOR_KEYS)
        if "model" in self.objects:
            self.detector = {"name": self.detector["name"]}
        for role, component in self.objects.items():
            components.require_methods(role, component)
        self.detector = self.detector | {role: self.identity.parts[role].settings for role in self.objects}
        self.name = str(self.detector["name"])
        self.is_chance = bool(self.detector.get("chance"))

    @cached_property
    def dataset(self) -> Dataset:
        return self._datasets.of(self.config, self.forced_by)

    @property
    def is_built_from_config(self) -> bool:
        """Whether the config describes the whole detector. False for Python objects and for imported alarms."""
        return not self.objects and "model" in self.detector

    def build(self, role: str, device: str) -> Any:
        """Return the model or the threshold."""
        if role in self.objects:
            return self.objects[role]
        return components.build(role, self.detector.get(role), self.seed, device)

    def detector_on(self, device: str) -> Detector:
        return Detector(self.name, self.build("model", device), self.build("threshold", device), self.post, device)

    def build_metrics(self) -> dict[str, Metric]:
        """Return the user's own metrics by name."""
        return {
            name: components.build("metric", config, None, "cpu", f"metrics.own.{name}")
            for name, config in self.metric_configs.items()
        }

    def check(self) -> None:
        """Build every component once, so that a bad argument is refused before any data is fetched."""
        self.detector_on("cpu")
        self.build_metrics()

    @cached_property
    def identity(self) -> JobCode:
        shipped.require_loaded_as_on_disk()
        parts = {
            role: identity_of_object(self.objects[role])
            if role in self.objects
            else components.identity_of(self.detector.get(role), self.seed)
            for role in ROLES
        }
        metrics = {name: components.identity_of(config, None) for name, config in self.metric_configs.items()}
        return JobCode(parts, metrics, list(self.objects), self.post.is_active)

    @cached_property
    def keys(self) -> JobKeys:
        data, edge_rules, part_of = self.dataset, self.evaluation.edge_rules(self.dataset), self.config.get("part_of")
        refit = (self.refitting.every, self.refitting.on) if self.refitting else None
        return JobKeys(
            self.identity, self.detector, data.key, data.scored, self.post, self.evaluation, edge_rules, part_of, refit
        )

    @cached_property
    def store(self) -> JobStore:
        return JobStore(self, self.dataset, self.keys, self.forced_by)

    @property
    def key(self) -> str:
        return self.keys.run

    @cached_property
    def place(self) -> Place:
        return Place.of(self, self.dataset)

    @property
    def folder(self) -> Path:
        return self.store.folder

    def finished(self) -> StoredRun | None:
        """Return this job's finished run, or None if it must be computed. It downloads nothing."""
        return self.store.finished_run() if self.is_built_from_config and not needs_download(self.location) else None


def _with_budget(detector: Config, config: Config) -> Config:
    """Return a detector's config with `max_epochs` and `max_steps`, if they are set and its model takes them."""
    model = detector.get("model")
    if components.is_component(model) and model["_target_"] == ENSEMBLE:
        members = [_with_budget(member, config) for member in model["members"]]
        return detector | {"model": {**model, "members": members}}
    for key in BUDGET:
        value = setting(config, key, int, optional=True, least=1)
        if value and components.is_component(model) and key in components.parameters_of(model):
            model = {**model, key: value}
            detector = detector | {"model": model}
    return detector
