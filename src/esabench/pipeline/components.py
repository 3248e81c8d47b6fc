"""Making models and thresholds from their configs."""

import ast
import importlib
import importlib.util
import inspect
import sys
import sysconfig
import types
import typing
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from esabench.errors import EsabenchError, require, suggestion
from esabench.files import checksum
from esabench.pipeline.settings import check_kind

METHODS = {"model": ("fit", "score"), "threshold": ("fit", "flags")}

_SEED_IF_NEEDED = 42
_LIBRARY_FOLDERS = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def is_built_in(target: str) -> bool:
    return target.startswith("esabench.")


def locate(target: str) -> Any:
    module_name, _, name = target.rpartition(".")
    require(module_name and target[0] != ".", f"_target_ '{target}' must be written module.Class.")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise EsabenchError(
            f"_target_ '{target}': no module '{module_name}'; put it in the working directory or the --config-dir."
        ) from error
    require(hasattr(module, name), f"_target_ '{target}' does not exist. {suggestion(name, vars(module))}")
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
    target = str(config["_target_"])
    factory, parameters = locate(target), parameters_of(config)
    arguments = {name: value for name, value in config.items() if name != "_target_"}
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
        needed = parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL
        require(not needed or name in arguments, f"{target} needs '{name}'; add +{key}.{name}=...")
    with blamed_on(target):
        component = factory(**arguments)
    require_methods(role, component)
    return component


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
    if "_target_" in config and not is_built_in(target := str(config["_target_"])):
        modules = {sys.modules[name] for name in (locate(target).__module__, target.rpartition(".")[0])}
        described["source"] = sorted(checksum(file) for file in _source_files(modules))
    return described


def _source_files(modules: set[types.ModuleType]) -> set[Path]:
    """These modules' files, and those of the user's own modules that they import."""
    files, pending = set(), list(modules)
    while pending:
        module = pending.pop()
        file = Path(getattr(module, "__file__", None) or "")
        is_library = module.__name__.split(".")[0] == "esabench" or any(map(file.is_relative_to, _LIBRARY_FOLDERS))
        if file in files or not file.is_file() or (is_library and module not in modules):
            continue
        files.add(file)
        if not is_library:
            pending += [sys.modules[name] for name in _imported_names(file, module) if name in sys.modules]
    return files


def _imported_names(file: Path, module: types.ModuleType) -> Iterator[str]:
    if file.suffix != ".py":
        return
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
