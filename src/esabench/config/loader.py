"""Loading configs with Hydra. This is the only module that uses Hydra's private API."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.types import HydraContext, RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf

from esabench.conf_files import CONF, built_in_options
from esabench.config.overrides import key_of, parsed_override
from esabench.errors import require


class ConfigLoader:
    def __init__(self, folders: Sequence[Path]) -> None:
        setbase("1.3")
        setup_globals()
        search_path = create_config_search_path(str(CONF))
        for folder in folders:
            search_path.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
        self._hydra = ConfigLoaderImpl(search_path)
        self._base = cache(self._compose_base)
        self._is_group = cache(self._hydra.repository.group_exists)

    def group_options(self, group: str) -> list[str]:
        return self._hydra.get_group_options(group)

    def launcher_context(self, config: DictConfig) -> HydraContext:
        return HydraContext(self._hydra, Callbacks(config))

    def load(self, command: str, overrides: Sequence[str]) -> DictConfig:
        # For `score`, threshold= is a number, which Hydra would take for the name of a file in threshold/.
        levels = [text for text in overrides if command == "score" and key_of(text) == "threshold"]
        others = [text for text in overrides if text not in levels]
        config = self._hydra.load_configuration(command, others, RunMode.RUN)
        ConfigLoaderImpl._apply_overrides_to_config([parsed_override(text) for text in levels], config)
        return config

    def load_job_quickly(self, overrides: Sequence[str]) -> DictConfig:
        """Return what `load("run", overrides)` does, but with only the chosen files under `hydra`.

        Hydra takes over 0.1 s to compose a config. So each choice of files is composed once, and a job's values are
        set in a copy.
        """
        choices = [text for text in overrides if self._needs_composing(text)]
        values = [parsed_override(text) for text in overrides if text not in choices]
        require(not any(value.is_sweep_override() for value in values), "A sweep is several configs.")

        detectors = [text for text in choices if key_of(text) == "detector"]
        name = detectors[0].removeprefix("detector=") if len(detectors) == 1 else None
        # A user's file may reach outside its group, or into a detector's. The built-in ones never do.
        others = [text for text in choices if text not in detectors]
        is_built_in = {f"mission={mission}" for mission in built_in_options("mission")}.issuperset(others)
        if is_built_in and not detectors:
            tree = _built_in_base(tuple(others))
        elif is_built_in and name in built_in_options("detector"):
            base = _built_in_base(tuple(others))
            chosen = base["hydra"]["runtime"]["choices"] | {"detector": name}
            tree = base | {"detector": detector_file(name), "hydra": {"runtime": {"choices": chosen}}}
        else:
            tree = self._base(tuple(choices))
        config = OmegaConf.create(tree, flags={"no_deepcopy_set_nodes": True})
        OmegaConf.set_struct(config, True)
        ConfigLoaderImpl._apply_overrides_to_config(values, config)
        return config

    def _needs_composing(self, text: str) -> bool:
        """Return whether an override chooses a file or sets a key under `hydra`."""
        key = key_of(text)
        return key.startswith("hydra") or "@" in key or self._is_group(key)

    def _compose_base(self, choices: tuple[str, ...]) -> dict[str, Any]:
        tree: Any = OmegaConf.to_container(self.load("run", choices))
        return dict(tree, hydra={"runtime": {"choices": tree["hydra"]["runtime"]["choices"]}})


@cache
def _built_in_base(choices: tuple[str, ...]) -> dict[str, Any]:
    """Return a job's config from built-in files alone, which serves every command of the process."""
    return ConfigLoader([])._compose_base(choices)


@cache
def detector_file(name: str) -> Any:
    """Return a built-in detector's file, on top of any that its `defaults` name."""
    own: Any = OmegaConf.to_container(OmegaConf.load(CONF / "detector" / f"{name}.yaml"))
    bases = [detector_file(base) for base in own.pop("defaults", []) if base != "_self_"]
    return OmegaConf.to_container(OmegaConf.merge(*bases, own))
