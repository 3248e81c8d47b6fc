"""Making models, thresholds and metrics from their configs."""

import ast
import functools
import importlib.util
import inspect
import itertools
import logging
import sys
import textwrap
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeGuard

from esabench.config.settings import check_kind
from esabench.errors import EsabenchError, require, suggestion
from esabench.identity.environment import reach_in_environment
from esabench.identity.importing import import_current, note_files_in
from esabench.identity.keys import Identity, code_of
from esabench.identity.sources import PACKAGE, Reach, reach_of

METHODS = {
    "model": ("fit", "score"),
    "threshold": ("fit", "flags"),
    "metric": ("evaluate",),
    "reader": ("names", "read"),
}

SERIES_MODEL = "esabench.detectors.series_model.SeriesModel"
"""It builds its estimator itself, perhaps in another environment, so that `_target_` is no component of ours."""
_SEED_IF_NEEDED = 42
_VARIADIC = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
_HYDRA_KEYS = ("_target_", "_partial_", "_args_", "_recursive_", "_convert_")

Parameters = dict[str, inspect.Parameter]


def is_built_in(target: str) -> bool:
    return target.startswith("esabench.")


def is_component(config: object) -> TypeGuard[Mapping[str, Any]]:
    return isinstance(config, Mapping) and "_target_" in config


def _has_built_arguments(config: Mapping[str, Any]) -> bool:
    return config.get("_recursive_", True) and config["_target_"] != SERIES_MODEL


def class_name(component: object) -> str:
    return f"{type(component).__module__}.{type(component).__qualname__}"


def locate(target: str) -> Callable[..., Any]:
    """Return the class or function that a `_target_` names."""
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
    if not hasattr(module, name):
        raise EsabenchError(f"_target_ '{target}' does not exist. {suggestion(name, dir(module))}")
    factory: Callable[..., Any] = getattr(module, name)
    require(callable(factory), f"_target_ '{target}' is not a class; write it as module.Class.")
    return factory


def parameters_of(config: Mapping[str, Any]) -> Parameters:
    """Return what a component's constructor takes, with what it hands on to its base classes as **keywords."""
    return parameters_of_class(locate(str(config["_target_"])))


@functools.lru_cache(maxsize=256)
def parameters_of_class(factory: Callable[..., Any]) -> Parameters:
    try:
        found = dict(inspect.signature(factory).parameters)
    except ValueError:  # A function written in C may have no signature.
        return {"keywords": inspect.Parameter("keywords", inspect.Parameter.VAR_KEYWORD)}
    if not isinstance(factory, type):
        return found
    constructors = [vars(base)["__init__"] for base in factory.__mro__[:-1] if "__init__" in vars(base)]
    taken: set[str] = set()
    for constructor, inherited in itertools.pairwise(constructors):
        given = _given_to_base(constructor, inherited)
        if given is None:
            break
        taken |= given
        for name, parameter in list(inspect.signature(inherited).parameters.items())[1:]:
            # The subclass may fill in a needed argument by itself, so none but the seed is asked for.
            is_optional = parameter.default is not parameter.empty
            if name not in taken and (is_optional or name == "seed"):
                found.setdefault(name, parameter)
    return found


def _given_to_base(constructor: Callable[..., Any], inherited: Callable[..., Any]) -> set[str] | None:
    """Return the arguments that a constructor itself gives its base's. None unless it also hands on its **keywords."""
    rest = inspect.getfullargspec(constructor).varkw
    if rest is None:
        return None
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(constructor)))
    except (OSError, TypeError, SyntaxError):
        return None
    for call in ast.walk(tree):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(".__init__"):
            if rest not in [ast.unparse(keyword.value) for keyword in call.keywords if keyword.arg is None]:
                continue
            by_position = [
                each for each in call.args if not isinstance(each, ast.Starred) and ast.unparse(each) != "self"
            ]
            names = list(inspect.signature(inherited).parameters)[1 : 1 + len(by_position)]
            return {*names, *(keyword.arg for keyword in call.keywords if keyword.arg)}
    return None


def as_received(config: Any, seed: int | None) -> Any:
    """Return a component's config with the seed in every part that receives it, unless it is that part's default."""
    if isinstance(config, list):
        return [as_received(item, seed) for item in config]
    if not is_component(config):
        return config
    settings = dict(config)
    if _has_built_arguments(config):
        settings = {name: as_received(value, seed) for name, value in config.items()}
    if seed is not None and "seed" in parameters_of(config):
        settings["seed"] = seed
        if parameters_of(config)["seed"].default == seed:
            del settings["seed"]
    return settings


def components_in(config: object) -> Iterator[Mapping[str, Any]]:
    """Yield every part of a config that has a `_target_`, at any depth."""
    if is_component(config):
        yield config
        if config["_target_"] == SERIES_MODEL:
            return
    if isinstance(config, Mapping | list):
        for value in config.values() if isinstance(config, Mapping) else config:
            yield from components_in(value)


def identity_of(config: Any, seed: int | None) -> Identity:
    """Return the identity of the component that a config builds."""
    reach = Reach()
    for part in components_in(config):
        reach.add(reach_of_part(part))
    settings = as_received(config, seed)
    if settings != as_received(config, None):
        seed = seed if any(part.get("seed") == seed for part in components_in(settings)) else None
    else:
        seed = settings.get("seed") if is_component(settings) else None
    return Identity(settings, code_of(reach), seed, reach)


def reach_of_part(part: Mapping[str, Any]) -> Reach:
    """Return the code behind one `_target_`, with the files of the program that a `command` names."""
    target = str(part["_target_"])
    named = defined_in = target.rpartition(".")[0]
    # Importing a built-in detector may import torch, which takes longer than finding a hundred finished runs.
    if not (is_built_in(target) and PACKAGE.parent.joinpath(f"{named.replace('.', '/')}.py").is_file()):
        defined_in = getattr(locate(target), "__module__", None) or ""
    if not is_built_in(target) and getattr(sys.modules.get(named), "__spec__", None) is None:
        raise EsabenchError(f"{target} has no source file; pass the object itself to esabench.run().")
    reach = reach_of([defined_in] if is_built_in(target) else [named, defined_in])
    if target == SERIES_MODEL:
        reach.add(_reach_of_estimator(part.get("estimator"), part.get("python")))
    command = part.get("command")
    for word in command if isinstance(command, list) else []:
        with suppress(OSError):  # A word may be too long for a path.
            file = Path(str(word)).absolute()
            if file.is_file():
                reach.own[file.stem] = file
                reach.add(reach_of([file.stem], [str(file.parent)]))
    return reach


def _reach_of_estimator(estimator: object, python: object) -> Reach:
    """Return the code behind series_model's estimator, in this environment or in that of another Python."""
    from esabench.detectors.series_model import require_target

    require_target(estimator)
    parts, reach = list(components_in(estimator)), Reach()
    if python:
        return reach_in_environment(str(python), [str(part["_target_"]).rpartition(".")[0] for part in parts])
    for part in parts:
        library = str(part["_target_"]).partition(".")[0]
        require(
            importlib.util.find_spec(library),
            f"There is no module '{library}' here; set detector.model.python= to the Python of an environment with it.",
        )
        reach.add(reach_of_part(part))
    return reach


def build(role: str, config: object, seed: int | None, device: str, key: str | None = None) -> Any:
    """Return a model, threshold or metric. Each part whose constructor names `seed` or `device` receives it."""
    key = key or f"detector.{role}"
    require(is_component(config), f"{key} needs a _target_; see docs/detectors.md.")
    component = _instantiate(key, config, seed, device)
    require_methods(role, component)
    return component


def _instantiate(key: str, config: object, seed: int | None, device: str) -> Any:
    """An argument that has a `_target_` of its own is built first."""
    if isinstance(config, list):
        return [_instantiate(key, item, seed, device) for item in config]
    if not is_component(config):
        return config
    target = str(config["_target_"])
    factory, parameters = locate(target), parameters_of(config)
    arguments = {name: value for name, value in config.items() if name not in _HYDRA_KEYS}
    by_position = config.get("_args_", [])
    if _has_built_arguments(config):
        arguments = {name: _instantiate(f"{key}.{name}", value, seed, device) for name, value in arguments.items()}
        by_position = _instantiate(key, by_position, seed, device)
    if "device" in parameters:
        arguments.setdefault("device", device)
    if "seed" in parameters and seed is not None:
        arguments["seed"] = seed
    elif "seed" in parameters and parameters["seed"].default is inspect.Parameter.empty:
        arguments.setdefault("seed", _SEED_IF_NEEDED)

    _refuse_unknown(key, target, arguments, parameters)
    if not is_built_in(target) or target == "esabench.detectors.chronos.Chronos":  # Its name may be a folder.
        note_files_in(dict(config))
    elif target == SERIES_MODEL:
        note_files_in(config.get("estimator"))
    if config.get("_partial_"):
        return functools.partial(factory, *by_position, **arguments)
    for name, parameter in list(parameters.items())[len(by_position) :]:
        is_needed = parameter.default is parameter.empty and parameter.kind not in _VARIADIC
        require(not is_needed or name in arguments, f"{target} needs '{name}'; add +{key}.{name}=...")
    with blamed_on(target):
        return factory(*by_position, **arguments)


def _refuse_unknown(key: str, target: str, arguments: Mapping[str, object], parameters: Parameters) -> None:
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name, value in arguments.items():
        if name not in parameters and not takes_any:
            raise EsabenchError(f"{target} takes no '{name}'. {suggestion(name, parameters)}")
        if name in parameters and is_built_in(target):
            _check_annotation(f"{key}.{name}", value, parameters[name].annotation)


def _check_annotation(key: str, value: object, annotation: Any) -> None:
    kinds = typing.get_args(annotation) if isinstance(annotation, types.UnionType) else (annotation,)
    is_left_out = value is None and types.NoneType in kinds
    if not is_left_out and set(kinds) <= {bool, int, float, str, types.NoneType}:
        check_kind(key, value, *(kind for kind in kinds if kind is not types.NoneType))


def require_methods(role: str, component: object) -> None:
    require(not isinstance(component, type), f"The {role} is a class; pass an instance of it, with ().")
    for method in METHODS[role]:
        require(
            callable(getattr(component, method, None)),
            f"{type(component).__name__} has no {method}(); a {role} needs {' and '.join(METHODS[role])}.",
        )


@contextmanager
def blamed_on(target: str) -> Iterator[None]:
    """Mark a plug-in's own exceptions, which the command line then shows with their traceback."""
    try:
        yield
    except SystemExit as exit_request:
        raise EsabenchError(
            f"{target} called sys.exit({exit_request.code!r}); a plug-in must return, or raise an exception."
        ) from exit_request
    except Exception as error:
        if not is_built_in(target) and not isinstance(error, EsabenchError):
            error.add_note(f"Raised in the plug-in {target}.")
        raise


def show_logs_of(modules: Iterable[str]) -> None:
    """Let these modules' `logging.getLogger(__name__).info(...)` reach the terminal, unless they set logging up."""
    if logging.lastResort:
        logging.lastResort.setLevel(logging.INFO)
    for name in modules:
        if logging.getLogger(name).level == logging.NOTSET:
            logging.getLogger(name).setLevel(logging.INFO)
