"""Composing many jobs' configs quickly.

Hydra takes over a tenth of a second for each. So it composes each choice of config files once, and a job's own values
are then set in a copy, by the same function of Hydra's that would have set them.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from esabench.conf_files import CONF, options
from esabench.config.overrides import key_of, parsed_override
from esabench.errors import require


class Shortcut:
    def __init__(self, loader: ConfigLoaderImpl) -> None:
        self._loader = loader
        self._composed: dict[tuple[str, ...], dict[str, Any]] = {}
        self._is_group = cache(loader.repository.group_exists)

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """Return the config of `run`. Of Hydra's own part, it holds only the choices of files."""
        choices = [text for text in overrides if self._chooses(text)]
        values = [parsed_override(text) for text in overrides if text not in choices]
        require(not any(value.is_sweep_override() for value in values), "A sweep is several configs.")

        detectors = [text for text in choices if key_of(text) == "detector"]
        name = detectors[0].removeprefix("detector=") if len(detectors) == 1 else None
        # A user's file may reach outside its group, or into a detector's. The built-in ones never do.
        others = [text for text in choices if text not in detectors]
        if name in _built_in("detector") and all(_is_built_in_mission(text) for text in others):
            base = self._base(others)
            chosen = base["hydra"]["runtime"]["choices"] | {"detector": name}
            tree = base | {"detector": _detector(name), "hydra": {"runtime": {"choices": chosen}}}
        else:
            tree = self._base(choices)
        config = OmegaConf.create(tree, flags={"no_deepcopy_set_nodes": True})
        OmegaConf.set_struct(config, True)
        ConfigLoaderImpl._apply_overrides_to_config(values, config)
        return config

    def _chooses(self, text: str) -> bool:
        """Return whether an override is one for Hydra itself, as the choice of a file is."""
        key = key_of(text)
        return key.startswith("hydra") or "@" in key or self._is_group(key)

    def _base(self, choices: Sequence[str]) -> dict[str, Any]:
        if tuple(choices) not in self._composed:
            config = self._loader.load_configuration("run", list(choices), RunMode.RUN)
            tree: Any = OmegaConf.to_container(config)
            self._composed[tuple(choices)] = tree | {
                "hydra": {"runtime": {"choices": tree["hydra"]["runtime"]["choices"]}}
            }
        return self._composed[tuple(choices)]


@cache
def _built_in(group: str) -> set[str]:
    return set(options(group, [CONF]))


def _is_built_in_mission(text: str) -> bool:
    return text.startswith("mission=") and text.removeprefix("mission=") in _built_in("mission")


@cache
def _detector(name: str) -> Any:
    """Return a built-in detector's file, on top of any that its `defaults` name."""
    own: Any = OmegaConf.to_container(OmegaConf.load(CONF / "detector" / f"{name}.yaml"))
    bases = [_detector(base) for base in own.pop("defaults", []) if base != "_self_"]
    return OmegaConf.to_container(OmegaConf.merge(*bases, own))
