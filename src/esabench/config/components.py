"""Making models and thresholds from their configs."""

import inspect
import sys
import types
import typing
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from esabench.config.settings import check_kind
from esabench.config.sources import import_current, own_modules
from esabench.errors import EsabenchError, require, suggestion
from esabench.files import checksum

METHODS = {"model": ("fit", "score"), "threshold": ("fit", "flags")}

_SEED_IF_NEEDED = 42
_VARIADIC = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


def is_built_in(target: str) -> bool:
    return target.startswith("esabench.")


def locate(target: str) -> Any:
    module_name, _, name = target.rpartition(".")
    require(module_name and target[0] != ".", f"_target_ '{target}' must be written module.Class.")
    try:
        with blamed_on(target):
            module = import_current(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise EsabenchError(
            f"_target_ '{target}': no module '{module_name}'; put it in the working directory or the --config-dir."
        ) from error
    require(hasattr(module, name), f"_target_ '{target}' does not exist. {suggestion(name, dir(module))}")
    require(callable(getattr(module, name)), f"_target_ '{target}' is not a class; write it as module.Class.")
    return getattr(module, name)


def parameters_of(config: Mapping[str, Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(locate(config["_target_"])).parameters


def build(role: str, config: Any, seed: int | None, device: str) -> Any:
    """A model or threshold. A constructor that names `seed` or `device` receives it."""
    key = f"detector.{role}"
    require(
        isinstance(config, Mapping) and "_target_" in config,
        f"{key} needs a _target_; see docs/detectors.md.",
    )
    component = _instantiate(key, config, seed, device)
    require_methods(role, component)
    return component


def _instantiate(key: str, config: Any, seed: int | None, device: str) -> Any:
    """An argument that has a `_target_` of its own is built first."""
    if isinstance(config, list):
        return [_instantiate(key, item, seed, device) for item in config]
    if not isinstance(config, Mapping) or "_target_" not in config:
        return config
    target = str(config["_target_"])
    factory, parameters = locate(target), parameters_of(config)
    arguments = {
        name: _instantiate(f"{key}.{name}", value, seed, device) for name, value in config.items() if name != "_target_"
    }
    if "device" in parameters:
        arguments.setdefault("device", device)
    if "seed" in parameters and seed is not None:
        arguments["seed"] = seed
    elif "seed" in parameters and parameters["seed"].default is inspect.Parameter.empty:
        arguments.setdefault("seed", _SEED_IF_NEEDED)

    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name, value in arguments.items():
        require(takes_any or name in parameters, f"{target} takes no '{name}'. {suggestion(name, parameters)}")
        if is_built_in(target) and name in parameters:
            _check_annotation(f"{key}.{name}", value, parameters[name].annotation)
    for name, parameter in parameters.items():
        needed = parameter.default is parameter.empty and parameter.kind not in _VARIADIC
        require(not needed or name in arguments, f"{target} needs '{name}'; add +{key}.{name}=...")
    with blamed_on(target):
        return factory(**arguments)


def require_methods(role: str, component: Any) -> None:
    for method in METHODS[role]:
        require(
            callable(getattr(component, method, None)),
            f"{type(component).__name__} has no {method}(); a {role} needs {' and '.join(METHODS[role])}.",
        )


def _check_annotation(key: str, value: Any, annotation: Any) -> None:
    kinds = typing.get_args(annotation) if isinstance(annotation, types.UnionType) else (annotation,)
    if {*kinds} <= {bool, int, float, str, types.NoneType} and not (value is None and types.NoneType in kinds):
        check_kind(key, value, *(kind for kind in kinds if kind is not types.NoneType))


@contextmanager
def blamed_on(target: str) -> Iterator[None]:
    """Mark a plug-in's own exceptions, which the command line then shows with their traceback."""
    try:
        yield
    except Exception as error:
        if not is_built_in(target) and not isinstance(error, EsabenchError):
            error.add_note(f"Raised in the plug-in {target}.")
        raise


def identity(config: Any) -> Any:
    """A component's config with, for a plug-in, checksums of its source: editing it is a change of settings."""
    if isinstance(config, list):
        return [identity(item) for item in config]
    if not isinstance(config, Mapping):
        return config
    described = {key: identity(value) for key, value in config.items()}
    if "_target_" in config and (files := _source_files(config)):
        described["source"] = sorted(map(checksum, files))
    return described


def _source_files(config: Mapping[str, Any]) -> set[Path]:
    files: set[Path] = set()
    if not is_built_in(target := str(config["_target_"])):
        module = target.rpartition(".")[0]
        names = [getattr(sys.modules.get(name), "__file__", None) for name in (locate(target).__module__, module)]
        require(names[1], f"{target} has no source file; pass the object itself to esabench.run().")
        files = {Path(name) for name in names if name} | set(own_modules(module).values())
    for word in config["command"] if isinstance(config.get("command"), list) else []:
        with suppress(OSError):  # A word may be too long for a path.
            if (file := Path(str(word)).absolute()).is_file():
                files |= {file, *own_modules(file.stem, [str(file.parent)]).values()}
    return files
