"""Composing configs with Hydra, with its errors turned into ours."""

import glob
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from esabench.conf_files import CONF, built_in_options, options
from esabench.config.import_path import make_importable, require_own_plug_ins
from esabench.config.loader import ConfigLoader, detector_file
from esabench.config.overrides import expand_sweeps, flattened, key_of, override, partition
from esabench.errors import EsabenchError, first_line, require, suggestion

Config = dict[str, Any]

_GROUPS = ("mission", "detector", "experiment", "search", "metric", "collection", "threshold")
ENSEMBLE = "esabench.detectors.ensemble.Ensemble"
_MEMBER = "esabench.detectors.ensemble.Member"
# Under these keys, a constructor may take arguments that its config file does not list.
_OPEN_KEYS = ("detector.model.", "detector.threshold.", "metrics.own.")
_OF_THE_DATA = ("mission", "phase", "channels")


def _pick(choices: Any, name: Any, otherwise: Any) -> Any:
    """`${pick:choices,name,otherwise}`: a setting that differs in some phases or channel sets."""
    if choices and isinstance(name, str) and name in choices:
        return choices[name]
    return otherwise


OmegaConf.register_new_resolver("pick", _pick, replace=True)


def keys_of(command: str) -> list[str]:
    """Return the top-level keys of a built-in config and of those that it builds on, without composing it."""
    config = yaml.load((CONF / f"{command}.yaml").read_bytes(), yaml.CSafeLoader)
    bases = [base for base in config.pop("defaults", []) if isinstance(base, str) and base != "_self_"]
    return [*config, *(key for base in bases for key in keys_of(base))]


class Configs:
    """The built-in configs and those in the user's folders."""

    def __init__(self, folders: Sequence[Path | str] = ()) -> None:
        self.folders = [Path(folder).expanduser().resolve() for folder in folders]
        for folder in self.folders:
            require(folder.is_dir(), f"--config-dir {folder} is not a folder; check the path.")
        for group in _GROUPS:
            for name, file in options(group, self.folders).items():
                # Hydra would take the built-in file and say nothing.
                require(name not in built_in_options(group), f"{file} is named like a built-in {group}; rename it.")
        self.loader = ConfigLoader(self.folders)
        self.import_paths = [Path.cwd(), *self.folders]
        make_importable(self.import_paths)

    def options(self, group: str) -> dict[str, Path]:
        return options(group, [CONF, *self.folders])

    def compose(self, command: str, overrides: Sequence[str], other_keys: Iterable[str] = ()) -> DictConfig:
        """Return a config. `other_keys` are valid for the command that the user typed, and may be suggested."""
        if command == "run":
            overrides = self._with_threshold(overrides)
        try:
            return self.loader.load(command, overrides)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            self._explain(command, overrides, other_keys)
            detail = " ".join(str(error).split()) if isinstance(error, yaml.YAMLError) else first_line(error)
            raise EsabenchError(f"The settings cannot be put together: {detail}") from error

    def resolve(self, command: str, overrides: Sequence[str], other_keys: Iterable[str] = ()) -> Config:
        """Return a command's config as plain values."""
        if command == "run":
            return self.resolve_job(overrides, other_keys)[0]
        plain = resolved(self.compose(command, overrides, other_keys))
        require_own_plug_ins(plain, self.import_paths)
        return plain

    def resolve_job(
        self, overrides: Sequence[str], other_keys: Iterable[str] = (), parents: Sequence[str] = ()
    ) -> tuple[Config, str]:
        """Return a job's config as plain values, and the name of its launcher.

        `parents` names the ensembles that contain this detector. `threshold=` goes to an ensemble's members.
        """
        swapping, rest = partition(overrides, ("threshold",))
        choices = [text for text in rest if key_of(text) in ("mission", "detector")]
        is_for_members = bool(swapping) and _is_ensemble(self._resolve_detector(choices, other_keys)[0])
        plain, launcher = self._resolve_detector(rest if is_for_members else overrides, other_keys)
        require_own_plug_ins(plain, self.import_paths)
        return self._with_members(plain, overrides, parents), launcher

    def own_config(self, name: str, overrides: Sequence[str]) -> Config | None:
        """Return a job's config without its changes to the plug-in `name`. None if no file of the user's has it."""
        if name in built_in_options("detector"):
            return None
        kept = [text for text in overrides if key_of(text).startswith(_OF_THE_DATA) or key_of(text) == "detector"]
        if name in self.options("detector"):  # A search's winner is a file too, but has the name of its detector.
            kept = [*(text for text in kept if key_of(text) != "detector"), f"detector={name}"]
        try:
            config = self.resolve_job(kept)[0]
        except EsabenchError:  # The file needs a key that only the job has.
            return None
        return config if config["detector"]["name"] == name else None

    def _resolve_detector(self, overrides: Sequence[str], other_keys: Iterable[str]) -> tuple[Config, str]:
        overrides = self._with_threshold(overrides)
        try:
            return _resolved_with_launcher(self.loader.load_job_quickly(overrides))
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, EsabenchError):
            # The slow way gives the better message.
            return _resolved_with_launcher(self.compose("run", overrides, other_keys))

    def _with_threshold(self, overrides: Sequence[str]) -> list[str]:
        """Return the overrides with `threshold=NAME` spelled out, and with `threshold.KEY` as the detector's key.

        The named threshold replaces the detector's. Hydra would merge the two, although they take different keys.
        """
        names = [text.partition("=")[2].strip("'\"") for text in overrides if key_of(text) == "threshold"]
        rest = [
            text.replace("threshold.", "detector.threshold.", 1) if key_of(text).startswith("threshold.") else text
            for text in overrides
            if key_of(text) != "threshold"
        ]
        if not names or names[-1] == "null":
            return rest
        require("," not in names[-1], f"'threshold={names[-1]}' has several values; sweep with run -m.")
        require(
            not re.fullmatch(r"[-+.\de]+", names[-1]),
            f"threshold= takes a name; for a level, write threshold=fixed threshold.level={names[-1]}.",
        )
        self._require_option("threshold", names[-1])
        threshold = resolved(self.compose(f"threshold/{names[-1]}", [])).get("threshold")
        return ["++detector.threshold=null", override("++detector.threshold", threshold), *rest]

    def _with_members(self, config: Config, overrides: Sequence[str], parents: Sequence[str]) -> Config:
        """Return a job's config in which each member of an ensemble has the settings that it has when run alone."""
        if not _is_ensemble(config):
            return config
        detector, model = config["detector"], config["detector"]["model"]
        require(isinstance(model.get("members"), list), "An ensemble needs a list; set detector.model.members=[a,b].")
        shared = [text for text in overrides if key_of(text).split(".")[0] not in ("detector", "label")]
        parents, members = [*parents, detector["name"]], []
        for member in model["members"]:
            if isinstance(member, str):
                require(member not in parents, f"The ensemble '{member}' is its own member; take it out of the list.")
                self._require_option("detector", member)
                member = self.resolve_job([*shared, f"detector={member}"], (), parents)[0]["detector"]
            require(
                isinstance(member, dict) and {"name", "model", "threshold"} <= set(member),
                "An ensemble's member is a detector's name, or a mapping with name, model and threshold.",
            )
            members.append({"_target_": _MEMBER} | {key: member[key] for key in ("name", "model", "threshold")})
        return config | {"detector": detector | {"model": model | {"members": members}}}

    def as_yaml(self, command: str, overrides: Sequence[str], part: str, resolve: bool) -> str:
        """Return what Hydra's --cfg prints: the `job` part of a config, the `hydra` part, or `all`."""
        config = self.compose(command, overrides)
        if part == "job" and resolve:
            return yaml.safe_dump(resolved(config), sort_keys=False)
        own_keys = [str(key) for key in config if key != "hydra"]
        keys = {"job": own_keys, "hydra": ["hydra"], "all": ["hydra", *own_keys]}[part]
        return OmegaConf.to_yaml(OmegaConf.masked_copy(config, keys))

    def _explain(self, command: str, overrides: Sequence[str], other_keys: Iterable[str]) -> None:
        """Raise a better message than Hydra's, if one of the overrides is at fault."""
        for text in overrides:
            require(len(expand_sweeps([text])) == 1, f"'{text}' has several values; write [a,b] or sweep with run -m.")
            if key_of(text).startswith("metric@"):
                self._require_option("metric", text.partition("=")[2])
        try:
            groups = set(self.loader.load(command, []).hydra.runtime.choices)
            chosen = [text for text in overrides if key_of(text) in groups or key_of(text) == "detector.threshold"]
            for text in chosen:
                if key_of(text) in groups:
                    self._require_option(key_of(text), text.partition("=")[2])
            tree = OmegaConf.to_container(
                self.loader.load(command, chosen + [text for text in overrides if "@" in key_of(text)])
            )
        except (HydraException, OmegaConfBaseException, yaml.YAMLError):
            return
        assert isinstance(tree, Mapping)
        keys = [key for key, _ in flattened(tree)] + list(groups)  # type: ignore[arg-type]
        for text in overrides:
            key = key_of(text)
            if not text.startswith("+") and not any(known == key or known.startswith(f"{key}.") for known in keys):
                nearby = [known for known in keys if known.startswith("hydra") == key.startswith("hydra")]
                advice = suggestion(key, [*nearby, *other_keys, "metric", "threshold"])
                if key.startswith(_OPEN_KEYS):
                    advice = f"To add a key that its file lacks, write +{text} instead. {advice}"
                raise EsabenchError(f"Unknown key '{key}'. {advice}")

    def _require_option(self, group: str, name: str) -> None:
        known = self.loader.group_options(group)
        if name in known:
            return
        pattern = f"{group}/{glob.escape(name)}.yaml"
        nearby = [file for above in ("", "*/", "*/*/") for file in Path().glob(above + pattern)]
        if nearby:
            raise EsabenchError(f"Unknown {group} '{name}'; add --config-dir {nearby[0].parents[1]}, which has it.")
        advice = suggestion(name, known)
        if "/" not in group:
            advice += f" For your own, put {group}/{name}.yaml in a folder, and name that with --config-dir."
        raise EsabenchError(f"Unknown {group} '{name}'. {advice}")


def built_in_detector(name: str, data: Config) -> Config:
    """Return a built-in detector's config, without composing. `data` has the `mission`, `phase` and `channels`."""
    return dict(resolved(OmegaConf.create(data | {"detector": detector_file(name)}))["detector"], name=name)


def _is_ensemble(config: Config) -> bool:
    model = (config.get("detector") or {}).get("model")
    return isinstance(model, dict) and model.get("_target_") == ENSEMBLE


def _resolved_with_launcher(config: DictConfig) -> tuple[Config, str]:
    launcher = config.hydra.runtime.choices["hydra/launcher"]
    return resolved(config), launcher


def resolved(config: DictConfig) -> Config:
    """Return a config as plain values, without Hydra's own. A detector is given the name of its file.

    This changes `config`, since a copy takes longer than all the rest.
    """
    OmegaConf.set_struct(config, False)
    choices = config.hydra.runtime.choices if "hydra" in config else {}
    config.pop("hydra", None)
    if choices and isinstance(config.get("detector"), DictConfig) and "name" not in config.detector:
        OmegaConf.update(config, "detector.name", choices.get("detector"), force_add=True)
    try:
        plain: Any = OmegaConf.to_container(config, resolve=True)
    except OmegaConfBaseException as error:
        raise EsabenchError(f"{error.full_key} cannot be resolved: {first_line(error)}") from error
    if choices and isinstance(plain.get("collection"), dict) and not plain["collection"].get("name"):
        plain["collection"]["name"] = choices.get("collection")
    return dict(plain)
