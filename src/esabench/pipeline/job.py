"""One detector on one dataset: its settings, its key and its place among the results."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from esabench.config import components
from esabench.config.composing import Config
from esabench.config.settings import (
    Location,
    Resampling,
    Split,
    device_setting,
    path_setting,
    post_settings,
    seed_setting,
    setting,
)
from esabench.data.formats.times import span
from esabench.errors import require, require_known
from esabench.files import digest, slug
from esabench.pipeline.dataset import Dataset
from esabench.pipeline.evaluate import EvaluationSettings
from esabench.pipeline.missions import Missions, needs_download
from esabench.store.runs import Run, folder_for, open_finished

# A stage's number rises whenever its results change, which retires what was cached before.
VERSIONS = {"fit": 1, "score": 1, "threshold": 1, "post": 1, "evaluate": 1}
_DETECTOR_KEYS = ("name", "chance", "model", "threshold", "declares", "output")
BUDGET = ("max_epochs", "max_steps")


def _with_budget(detector: Config, config: Config) -> Config:
    """`max_epochs` and `max_steps` reach every model whose constructor names them."""
    budget = {key: value for key in BUDGET if (value := setting(config, key, int, optional=True, least=1))}
    model = detector.get("model")
    if not budget or not isinstance(model, Mapping) or "_target_" not in model:
        return detector
    parameters = components.parameters_of(model)
    return detector | {"model": {**model, **{key: value for key, value in budget.items() if key in parameters}}}


class Job:
    """Making one checks its settings without touching the data."""

    def __init__(self, config: Config, missions: Missions | None = None) -> None:
        self.config, self._missions = config, missions
        self.location = Location.of(config)
        Resampling.of(config), Split.of(config)
        self.evaluation = EvaluationSettings.of(config)
        self.detector = _with_budget(setting(config, "detector", dict), config)
        for key in self.detector:
            require_known("key of a detector", key, _DETECTOR_KEYS)
        self.post = post_settings(config)
        self.name = str(self.detector["name"])
        self.is_chance = bool(self.detector.get("chance"))
        self.seed, self.device = seed_setting(config), device_setting(config)
        self.results = path_setting(config, "paths.results")
        limit = setting(config, "timeout", str, int, float, optional=True)
        self.timeout = span(limit, "timeout") / 1e9 if isinstance(limit, str) else limit
        require(self.timeout is None or self.timeout > 0, "timeout must be longer than 0; write it like 2h.")

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset(self.config, self._missions)

    def build(self, role: str, device: str) -> Any:
        return components.build(role, self.detector.get(role), self.seed, device)

    def check(self) -> None:
        """Refuse what the detector would refuse, before any data is fetched or resampled."""
        for role in components.METHODS:
            self.build(role, "cpu")

    def identity(self, role: str) -> Any:
        config: Any = self.detector.get(role)
        described = components.identity(config)
        has_target = isinstance(config, Mapping) and "_target_" in config
        if self.seed is not None and has_target and "seed" in (parameters := components.parameters_of(config)):
            described = described | {"seed": self.seed}
            if parameters["seed"].default == self.seed:
                del described["seed"]
        return described

    @cached_property
    def key(self) -> str:
        detector = self.detector | {role: self.identity(role) for role in components.METHODS}
        return digest(VERSIONS, self.dataset.key, self.dataset.scored, detector, self.post, self.evaluation)

    @property
    def place(self) -> dict[str, str]:
        """The readable names of its mission, phase and channel set."""
        mission = (
            self.location.path.stem if self.location.name == "custom" and self.location.path else self.location.name
        )
        if self.location.archive and self.dataset.origin != "esa-ad":
            mission += f"-{self.dataset.origin}"
        channels = self._set_name("channels", self.dataset.channels)
        if self.dataset.scored != self.dataset.targets:
            channels += f"-scored-on-{self._set_name('score_channels', self.dataset.scored)}"
        return {"mission": mission, "phase": self.dataset.phase, "channels": channels}

    def _set_name(self, key: str, names: list[str]) -> str:
        if self.config[key] in ("lightweight", "full"):
            return str(self.config[key])
        return names[0] if len(names) == 1 else f"{len(names)}_channels-{digest(names)[:4]}"

    @property
    def folder(self) -> Path:
        return folder_for(self.results.joinpath(*map(slug, self.place.values())), slug(self.name), self.key)

    def finished(self) -> Run | None:
        return None if needs_download(self.location) else open_finished(self.folder)
