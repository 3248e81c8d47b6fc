"""The code behind one job, and the keys of its run."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from esabench.data.resample import Grid
from esabench.identity import shipped
from esabench.identity.key_fields import key_text
from esabench.identity.keys import Code, Identity, key_with_code, stage_code
from esabench.post.processing import PostProcessing


@dataclass(frozen=True)
class JobCode:
    """A job's components, and all code that its results depend on."""

    parts: Mapping[str, Identity]
    """The model and the threshold, by role."""
    metrics: Mapping[str, Identity]
    """The user's own metrics, by name."""
    object_roles: Collection[str]
    """The roles that were passed as Python objects, and not built from the config."""
    has_post_processing: bool

    @cached_property
    def detector_code(self) -> Code:
        """The code that turns the grid into alarms."""
        code = self.parts["model"].code | self.parts["threshold"].code | stage_code(shipped.ALARMS)
        return code | stage_code(shipped.POST) if self.has_post_processing else code

    @cached_property
    def metric_code(self) -> Code:
        """The code that makes the test rows and scores the alarms."""
        code = stage_code(shipped.DATA) | stage_code(shipped.METRICS)
        for metric in self.metrics.values():
            code |= metric.code
        return code

    @property
    def all_code(self) -> Code:
        return self.detector_code | self.metric_code

    @property
    def components(self) -> list[Identity]:
        return [*self.parts.values(), *self.metrics.values()]

    @property
    def _built_from_config(self) -> list[Identity]:
        return [part for role, part in self.parts.items() if role not in self.object_roles] + [*self.metrics.values()]

    @property
    def own_files(self) -> dict[Path, str]:
        """The hash of each of the user's files that the config makes the job import."""
        return {file: state for part in self._built_from_config for file, state in part.own_files.items()}

    @property
    def own_modules(self) -> list[str]:
        """The module names of `own_files`."""
        return [module for part in self._built_from_config for module in part.reach.own]

    @property
    def executes_text(self) -> bool:
        """Whether one of `own_files` calls `exec`."""
        return any("exec" in part.reach.loading_calls for part in self._built_from_config)

    @property
    def seed(self) -> int | None:
        """The seed that the model or the threshold received. None if both have their default seed, or take none."""
        return next((part.seed for part in self.parts.values() if part.seed is not None), None)


@dataclass(frozen=True)
class JobKeys:
    """Makes a job's two keys, `run` and `comparable`, from everything that its result depends on."""

    code: JobCode
    detector: Mapping[str, Any]
    """The detector's config."""
    data_key: str
    scored_channels: Sequence[str]
    post: PostProcessing
    evaluation: object
    """The evaluation's settings."""
    edge_rules: Sequence[str]
    """How events at the ends of the test span are scored. Empty for the official rule."""
    part_of: Mapping[str, Any] | None
    """The collection that the mission belongs to, if any."""
    refitting: tuple[int, int | None] | None = None
    """`refit_every` and `refit_on`, in nanoseconds."""

    @property
    def _optional_settings(self) -> list[str]:
        return [*self.edge_rules, json.dumps(self.part_of, sort_keys=True)] if self.part_of else [*self.edge_rules]

    @cached_property
    def run(self) -> str:
        """The key under which the run is stored."""
        code = self.code
        settings: list[object] = [
            self.scored_channels,
            {name: value for name, value in self.detector.items() if name not in code.parts},
            [part.seed for role, part in code.parts.items() if role in code.object_roles],
            key_text("PostProcessing", self.post),
            key_text("EvaluationSettings", self.evaluation),
            list(code.metrics),
            *self._optional_settings,
        ]
        if self.post.lead:
            settings.append({"lead": self.post.lead})
        if self.refitting:
            settings.append({"refitting": self.refitting})
        return key_with_code(self.data_key, [part.content for part in code.components], settings, code=code.all_code)

    def comparable(self, fingerprint: str, resampling: object, test_grid: Grid) -> str:
        """Return the key that runs must share to be ranked together: the same test rows, scored by the same code."""
        parts: list[object] = [
            fingerprint,
            key_text("Resampling", resampling),
            key_text("Grid", test_grid),
            self.scored_channels,
            key_text("EvaluationSettings", self.evaluation, silence_always_on=False),
            *self._optional_settings,
        ]
        if self.code.metrics:
            # Libraries are left out, so that upgrading NumPy does not split a ranking in two.
            parts.append({name: metric.content_without_libraries for name, metric in self.code.metrics.items()})
        return key_with_code(*parts, code=stage_code(shipped.DATA) | stage_code(shipped.METRICS))
