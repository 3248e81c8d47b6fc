"""One detector on one dataset: its settings, its identity and its place among the results."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from esabench.config import components
from esabench.config.composing import ENSEMBLE, Config
from esabench.config.settings import (
    Location,
    Resampling,
    Split,
    device_setting,
    path_setting,
    post_settings,
    seed_setting,
    setting,
    timeout_setting,
)
from esabench.dataset.dataset import Dataset
from esabench.dataset.datasets import Datasets
from esabench.dataset.missions import needs_download
from esabench.dataset.official_rules import with_default_rules
from esabench.errors import require_known
from esabench.files import digest, slug
from esabench.identity import keys, shipped
from esabench.identity.importing import LateCode, is_unchanged
from esabench.identity.keys import Code, Identity
from esabench.pipeline.detect import Detector
from esabench.pipeline.evaluate import EvaluationSettings
from esabench.protocols import Metric, held_out_share, scoring_settings
from esabench.store import earlier_keys
from esabench.store.runs import StoredRun, folder_for, runs_with_key
from esabench.store.stages import InMemory, OnDisk, StageStore

ROLES = ("model", "threshold")
BUDGET = ("max_epochs", "max_steps")
_DETECTOR_KEYS = ("name", "chance", "model", "threshold", "declares", "output")


@dataclass(frozen=True)
class Place:
    """The readable names of a run's mission, phase and channel set, which are also its folders."""

    mission: str
    phase: str
    channels: str

    def __str__(self) -> str:
        return "/".join(astuple(self))


class Job:
    """Making one checks its settings without touching the data.

    `objects` holds a model or a threshold, by its role, that stands in for the config's. `command` is shared by the
    jobs of one command, so that with force=true they compute what they have in common once.
    """

    def __init__(
        self,
        config: Config,
        datasets: Datasets | None = None,
        objects: Mapping[str, object] | None = None,
        command: str | None = None,
    ) -> None:
        self.config, self._datasets, self.objects = config, datasets or Datasets(), dict(objects or {})
        self.location, self.resampling, self.split = Location.of(config), Resampling.of(config), Split.of(config)
        self.evaluation, self.post = EvaluationSettings.of(config), post_settings(config)
        self.seed, self.device, self.timeout = seed_setting(config), device_setting(config), timeout_setting(config)
        self.results = path_setting(config, "paths.results")
        self.metric_configs: Config = setting(config, "metrics.own", dict, optional=True) or {}
        self.command = command or uuid.uuid4().hex
        self.forced_by = self.command if setting(config, "force", bool, optional=True) else None
        self._asks_to_keep = bool(setting(config, "keep_model", bool, optional=True))

        self.detector = _with_budget(setting(config, "detector", dict), config)
        """The detector's config, with a description in the place of each object."""
        for key in self.detector:
            require_known("key of a detector", key, _DETECTOR_KEYS)
        if "model" in self.objects:
            self.detector = {"name": self.detector["name"]}
        for role, component in self.objects.items():
            components.require_methods(role, component)
        for role in self.objects:
            self.detector = self.detector | {role: self.parts[role].settings}
        self.name = str(self.detector["name"])
        self.is_chance = bool(self.detector.get("chance"))

    @cached_property
    def dataset(self) -> Dataset:
        return self._datasets.of(self.config, self.forced_by)

    @property
    def settled_config(self) -> Config:
        """Its config, with the rules that its data decides."""
        return with_default_rules(self.config, self.dataset.is_papers_data)

    @property
    def is_built_from_config(self) -> bool:
        """False for objects, and for alarms that were made elsewhere."""
        return not self.objects and "model" in self.detector

    def build(self, role: str, device: str) -> Any:
        """Return its model or its threshold."""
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
        """Refuse what the detector would refuse, before any data is fetched or resampled."""
        self.detector_on("cpu")
        self.build_metrics()

    @cached_property
    def parts(self) -> dict[str, Identity]:
        """The identities of its model and its threshold."""
        shipped.require_loaded_as_on_disk()
        return {
            role: keys.of_object(self.objects[role])
            if role in self.objects
            else keys.of_config(self.detector.get(role), self.seed)
            for role in ROLES
        }

    @cached_property
    def _metrics(self) -> dict[str, Identity]:
        return {name: keys.of_config(config, None) for name, config in self.metric_configs.items()}

    @property
    def _plug_ins(self) -> list[Identity]:
        from_config = [part for role, part in self.parts.items() if role not in self.objects]
        return [*from_config, *self._metrics.values()]

    @property
    def own_files(self) -> dict[Path, str]:
        """The user's files that its config makes it import, with their hashes."""
        return {file: state for part in self._plug_ins for file, state in part.own_files.items()}

    @property
    def source_files(self) -> dict[str, Path]:
        """All of the user's files that it uses, those behind objects too, by their paths in their packages."""
        parts = [*self.parts.values(), *self._metrics.values()]
        return {name: file for part in parts for name, file in part.source_files.items()}

    @property
    def keeps_model(self) -> bool:
        """Whether to store the fitted detector in its run. A run that had one has one after force=true too."""
        if self._asks_to_keep:
            return True
        may_replace = bool(self.forced_by or self.objects)
        return may_replace and any(
            run.keeps_model for run in runs_with_key(self.folder.parent, self.folder_name, self.key)
        )

    @property
    def executes_text(self) -> bool:
        return any(part.reach.executes_text for part in self._plug_ins)

    @property
    def own_modules(self) -> list[str]:
        return [module for part in self._plug_ins for module in part.reach.own]

    @property
    def seed_in_effect(self) -> int | None:
        """None if every part has its default seed, or takes none."""
        seeds = [part.seed for part in self.parts.values() if part.seed is not None]
        return seeds[0] if seeds else None

    @cached_property
    def code(self) -> Code:
        """All that its alarms depend on, from the grid on."""
        code = self.parts["model"].code | self.parts["threshold"].code | keys.stage_code(shipped.ALARMS)
        return code | keys.stage_code(shipped.POST) if self.post.is_active else code

    @cached_property
    def metric_code(self) -> Code:
        """All that makes its test rows and judges its alarms."""
        code = keys.stage_code(shipped.DATA) | keys.stage_code(shipped.METRICS)
        for metric in self._metrics.values():
            code |= metric.code
        return code

    @property
    def _further_rules(self) -> list[str]:
        """What sets a run apart from those of a plain mission: its rules for events at an edge, and its collection."""
        part_of = self.config.get("part_of")
        rules = self.evaluation.edge_rules(self.dataset)
        return [*rules, json.dumps(part_of, sort_keys=True)] if part_of else rules

    @cached_property
    def key(self) -> str:
        labels = {name: value for name, value in self.detector.items() if name not in ROLES}
        seeds = [part.seed for role, part in self.parts.items() if role in self.objects]
        settings = [self.dataset.scored, labels, seeds, self.post, self.evaluation, list(self._metrics)]
        settings += self._further_rules
        if self.post.lead:
            settings.append({"lead": self.post.lead})
        parts = [*self.parts.values(), *self._metrics.values()]
        return keys.run_key(self.dataset.key, parts, settings, self.code | self.metric_code)

    @cached_property
    def earlier_key(self) -> str | None:
        """The key under which esabench 0.1 stored this job's run, if that run can be trusted."""
        if not self.is_built_from_config or self._metrics or self.evaluation.edge_rules(self.dataset):
            return None
        if self.post.lead or self.takes_the_default_share:
            return None
        data, settings, code = self.dataset, [self.post, self.evaluation], self.code | self.metric_code
        return earlier_keys.run_key(data.key, data.scored, self.detector, self.parts, settings, code)

    @property
    def takes_the_default_share(self) -> bool:
        """Whether its threshold is a contamination with no training label to go by, which esabench 0.1 took as 0."""
        threshold = self.detector["threshold"]
        if not str(threshold["_target_"]).endswith(".Contamination"):
            return False
        if threshold.get("share") is not None or threshold.get("unlabelled_share") is not None:
            return False
        labels = self.dataset.catalog.labels
        known = labels["channel"][labels["start"].to_numpy() <= self.split.training_end]
        return not known.isin(self.dataset.targets).any()

    @property
    def comparable_key(self) -> str:
        data, scoring = self.dataset, replace(self.evaluation, silence_always_on=False)
        # What the causal rules learn from the training rows differs between phases, and leaves the test set the same.
        fingerprint = keys.causal(data.mission.fingerprint) if data.resampling.causal else data.fingerprint
        return keys.comparable_key(
            fingerprint, data.resampling, data.test_grid, data.scored, scoring, self._metrics, self._further_rules
        )

    def store_for(self, detector: Detector, late: LateCode) -> StageStore:
        return self.cache_for(detector, late) if self.is_built_from_config else InMemory()

    def cache_for(self, detector: Detector, late: LateCode) -> OnDisk:
        return self._cache_of(detector, self.detector, self.parts, late)

    def _cache_of(self, detector: Detector, config: Config, parts: dict[str, Identity], late: LateCode) -> OnDisk:
        """An ensemble's member has the very entries that it has as a job of its own."""
        members = []
        for position, member in enumerate(detector.members):
            own = config["model"]["members"][position]
            own_parts = {role: keys.of_config(own[role], self.seed) for role in ROLES}
            members.append(self._cache_of(member, own, own_parts, late))
        data = keys.without_held_out(self.dataset.key, held_out_share(detector.threshold))
        model, scoring = parts["model"], scoring_settings(detector.model)
        titles = type(detector.model).__name__, type(detector.threshold).__name__
        names = keys.stage_names(data, model, parts["threshold"], scoring, titles)
        return OnDisk(
            self.dataset.store, names, earlier_keys.model_name(data, model, scoring, titles[0]), late, members
        )

    @cached_property
    def place(self) -> Place:
        data, mission = self.dataset, self.location.name
        if mission == "custom" and self.location.path:
            mission = self.location.path.stem
        if self.location.archive and data.origin != "esa-ad":
            mission += f"-{data.origin}"
        channels = self._set_name("channels", data.channels)
        if data.scored != data.targets:
            channels += f"-scored-on-{self._set_name('score_channels', data.scored)}"
        return Place(mission, data.phase, channels)

    def _set_name(self, key: str, names: list[str]) -> str:
        if self.config[key] in ("lightweight", "full"):
            return str(self.config[key])
        return names[0] if len(names) == 1 else f"{len(names)}_channels-{digest(names)[:4]}"

    @property
    def folder_name(self) -> str:
        """What the names of its runs' folders begin with."""
        return slug(self.name)

    @cached_property
    def folder(self) -> Path:
        parent = self.results.joinpath(*(slug(name) for name in astuple(self.place)))
        return folder_for(parent, self.folder_name, self.key)

    def finished(self) -> StoredRun | None:
        """Return its stored run, if there is one that belongs to the code and the data as they are now."""
        if not self.is_built_from_config or needs_download(self.location):
            return None
        for run in runs_with_key(self.folder.parent, self.folder_name, self.key):
            counts = self.forced_by in (None, run.record.forced_by) and (run.keeps_model or not self._asks_to_keep)
            if run.ok and counts and is_unchanged(run.record.late_code):
                return run
        if self.earlier_key and not self.forced_by and not self._asks_to_keep:
            for run in runs_with_key(self.folder.parent, self.folder_name, self.earlier_key):
                if run.ok and earlier_keys.has_same_libraries(run.record.versions, self.code):
                    return run
        return None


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
