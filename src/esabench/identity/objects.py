"""Reading the settings and the code of a model or threshold that was passed as a Python object."""

import dataclasses
import hashlib
import inspect
import sys
import weakref
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from esabench.console import warn
from esabench.identity.libraries import is_installed
from esabench.identity.sources import PACKAGE

_MAX_DEPTH = 8
SEED_NAMES = ("seed", "random_state")
_PLAIN = (bool, int, float, str, type(None))


@dataclasses.dataclass
class Description:
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    """Its class under `object`, and its constructor's arguments as plain values. The seed is not among them."""
    seed: int | None = None
    modules: set[str] = dataclasses.field(default_factory=set)
    """The modules that its classes and functions come from or refer to."""
    in_memory: dict[str, str] = dataclasses.field(default_factory=dict)
    """A hash of the bytecode of each of the user's classes and functions. In a notebook they have no file to hash."""
    defining_modules: set[str] = dataclasses.field(default_factory=set)
    """The modules that define the classes and functions of `in_memory`."""


def describe(component: object) -> Description:
    """Return what identifies an object. Call it before `fit`, which may change its attributes."""
    description = Description()
    description.settings = _settings(component, description, 0)
    return description


def _settings(component: object, description: Description, depth: int) -> dict[str, Any]:
    _note_code(type(component), description)
    arguments = arguments_of(component)
    for name in SEED_NAMES:
        value = arguments.get(name)
        if isinstance(value, int | np.integer) and description.seed in (None, value):
            description.seed = int(value)
            del arguments[name]
    settings = {name: _plain(value, description, depth + 1) for name, value in arguments.items()}
    return {"object": _full_name(type(component)), **settings}


def arguments_of(component: object) -> dict[str, object]:
    """Return the constructor's arguments, read from the attributes of the same names.

    If an argument has no such attribute, return all attributes instead.
    """
    attributes = getattr(component, "__dict__", {})
    try:
        names = list(inspect.signature(type(component)).parameters)
    except ValueError:
        names = []
    arguments = {}
    for name in names:
        spellings = [each for each in (name, f"_{name}") if hasattr(component, each)]
        if not spellings:
            if "seed" in names and not hasattr(component, "seed") and not hasattr(component, "_seed"):
                warn(f"{type(component).__name__} does not keep its seed; set self.seed, to rank seeds together.")
            return {key: attributes[key] for key in _first_attributes(component) if key in attributes}
        arguments[name] = getattr(component, spellings[0])
    return arguments


# By an object's id: the object itself, and the names of the attributes that it had when it was first described.
_seen: dict[int, tuple[weakref.ref, list[str]]] = {}


def _first_attributes(component: object) -> list[str]:
    """Return the attributes that an object had when it was first described, without those that `fit` added since."""
    reference, names = _seen.get(id(component), (None, []))
    if reference is None or reference() is not component:
        names = list(getattr(component, "__dict__", {}))
        with suppress(TypeError):  # Some objects take no weak reference.
            _seen[id(component)] = weakref.ref(component), names
    return names


def _plain(value: object, description: Description, depth: int) -> Any:
    """Return a value in the types that YAML holds."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in _PLAIN:
        return value
    if depth > _MAX_DEPTH:
        return _full_name(type(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(item, description, depth + 1) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return [_plain(item, description, depth + 1) for item in value]
    if isinstance(value, partial):
        return _plain([value.func, value.args, value.keywords], description, depth)
    if isinstance(value, FunctionType | type):
        _note_code(value, description)
        name = _full_name(value)
        # All lambdas of a scope share one name, and so do the functions that one function makes.
        return f"{name} {_hash(_texts_to_hash(value))[:6]}" if "<" in name and isinstance(value, FunctionType) else name
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame | pd.Index) or hasattr(value, "detach"):
        return _array(value)
    if not getattr(value, "__dict__", None) or isinstance(value, Enum | ModuleType):
        return _full_name(type(value)) if " at 0x" in repr(value) else str(value)
    if type(value).__module__.startswith("torch.nn."):  # Its repr shows its layers; its arguments may not.
        return " ".join(repr(value).split())
    return _settings(value, description, depth)


def _full_name(definition: type | FunctionType) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


def _array(value: Any) -> str:
    array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
    content = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
    return f"array{list(array.shape)} {hashlib.sha256(content).hexdigest()[:6]}"


def _note_code(definition: type | FunctionType, description: Description) -> None:
    """Add a class with its bases, or a function, to the description, with the user's code that they refer to."""
    name = _full_name(definition)
    if definition.__module__ in sys.modules and not _is_users(definition.__module__):
        description.modules.add(definition.__module__)
        return
    if name in description.in_memory:
        return
    description.defining_modules.add(definition.__module__)
    functions = _functions_in(definition)
    if isinstance(definition, type) or "<" not in name:  # A nameless function's hash is among the settings.
        constants = [f"{key}={value!r}" for key, value in vars(definition).items() if _is_constant(key, value)]
        description.in_memory[name] = _hash(constants + [text for each in functions for text in _texts_to_hash(each)])
    referred: list[object] = list(definition.__bases__) if isinstance(definition, type) else []
    for function in functions:
        referred += [value for value in _referred(function).values() if value is not definition]
    for value in referred:
        if isinstance(value, ModuleType):
            description.modules.add(value.__name__)
        elif isinstance(value, type) or (isinstance(value, FunctionType) and "<" not in value.__qualname__):
            _note_code(value, description)


def _is_users(module: str) -> bool:
    file = getattr(sys.modules[module], "__file__", None)
    if file is None:
        return module == "__main__"
    return not Path(file).is_relative_to(PACKAGE) and not is_installed(Path(file))


def _is_constant(name: str, value: object) -> bool:
    if isinstance(value, tuple):
        return all(_is_constant(name, item) for item in value)
    return type(value) in _PLAIN and not name.startswith("__")


def _is_plain_data(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(_is_plain_data(item) for item in value.values())
    if isinstance(value, list | tuple):
        return all(_is_plain_data(item) for item in value)
    return type(value) in _PLAIN


def _functions_in(definition: type | FunctionType) -> list[FunctionType]:
    if isinstance(definition, FunctionType):
        return [definition]
    members: list[Any] = [
        member.fget if isinstance(member, property) else member for member in vars(definition).values()
    ]
    functions = [inspect.unwrap(member) for member in members if callable(member) or isinstance(member, classmethod)]
    return [function for function in functions if isinstance(function, FunctionType)]


def _codes(code: CodeType) -> list[CodeType]:
    """Return a function's compiled code, and that of the functions inside it."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(each for constant in inner for each in _codes(constant))]


def _referred(function: FunctionType) -> dict[str, object]:
    """Return the globals and the enclosing variables that a function names."""
    names = [name for code in _codes(function.__code__) for name in code.co_names]
    found = {name: function.__globals__[name] for name in names if name in function.__globals__}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # It is not yet assigned.
            found[name] = cell.cell_contents
    return found


def _texts_to_hash(function: FunctionType) -> list[str]:
    """Return a function's bytecode and the values that it reads, as texts to hash. Line numbers are left out."""
    values = _referred(function) | (function.__kwdefaults__ or {}) | {"defaults": function.__defaults__}
    # If the function calls `append`, its lists are probably logs, and are left out of the hash.
    keeps_a_log = any("append" in code.co_names for code in _codes(function.__code__))
    texts = []
    for name, value in values.items():
        is_record = isinstance(value, SimpleNamespace | Namespace) or dataclasses.is_dataclass(type(value))
        is_log = keeps_a_log and type(value) is list
        if isinstance(value, np.ndarray):
            texts.append(f"{name}={_array(value)}")
        elif is_record or (_is_plain_data(value) and not is_log):
            texts.append(f"{name}={value!r}")
    for code in _codes(function.__code__):
        constants = [value for value in code.co_consts if _is_constant("", value)]
        texts.append(f"{code.co_code.hex()} {code.co_names} {constants}")
    return texts


def _hash(texts: list[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:16]
