"""A fitted object as JSON and arrays. Unlike a pickle, reading it back calls nothing that the file chooses.

Each value becomes a pair of its kind and its content. An object is its class's name and its attributes.
A model or threshold that holds something with no such form is pickled whole, and opens only with trust=true.
"""

import copyreg
import functools
import io
import logging
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import astuple
from datetime import date, datetime, time, timedelta
from enum import Enum
from pathlib import Path, PurePath
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from esabench.config.components import class_name
from esabench.data.resample import Grid
from esabench.data.telemetry import Telemetry
from esabench.errors import EsabenchError, require
from esabench.store.trust import Trust

Node = list[Any]

_SEQUENCES: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter)}
_TIMES: dict[str, Any] = {kind.__name__: kind for kind in (date, datetime, time)}
# Types and functions without side effects. A model may hold them, and they are stored by name.
_PURE: dict[str, object] = {kind.__name__: kind for kind in (list, dict, set, int, float, str, bool, abs, min, max)}
_OF_NUMPY = ("abs", "sqrt", "square", "log", "log1p", "exp", "tanh", "float32", "float64", "sum", "var")
_SUMMARIES = tuple(f"{nan}{name}" for nan in ("", "nan") for name in ("mean", "median", "std", "min", "max"))
_PURE |= {f"numpy.{name}": getattr(np, name) for name in (*_OF_NUMPY, *_SUMMARIES)}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")

# How to read back the kinds whose content is one text, and those whose content is a tuple of parts.
_FROM_TEXT: dict[str, Callable[[str], Any]] = {name: kind.fromisoformat for name, kind in _TIMES.items()}
_FROM_TEXT |= {"Timestamp": pd.Timestamp, "Timedelta": pd.Timedelta}
_FROM_TEXT |= {"float": float, "path": Path, "logger": logging.getLogger, "pure": _PURE.__getitem__}
_FROM_PARTS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: kind for kind in (slice, range, defaultdict, deque, timedelta)},
    "enum": lambda kind, name: kind[name],
    "partial": lambda function, arguments, keywords: functools.partial(function, *arguments, **keywords),
    "telemetry": lambda grid, *rest: Telemetry(Grid(*grid), *rest),
    "objects": lambda shape, items: np.fromiter(items, object).reshape(shape),
    "interval": pd.Interval,
    "index": lambda values, name: pd.Index(values, name=name),
    "multi_index": lambda rows, names: pd.MultiIndex.from_tuples(rows, names=names),
    "series": lambda values, index, name: pd.Series(values, index, name=name),
    "frame": lambda columns, labels: pd.concat(columns, axis=1).set_axis(labels, axis=1),
}


class CannotBeKeptError(EsabenchError):
    def __init__(self, value: object, place: str = "") -> None:
        self.value, self.place = value, place
        super().__init__(
            f"keep_model=true cannot store the {class_name(value)} in self{place}; give the model the methods "
            "save(folder) and load(folder), or leave out keep_model."
        )


class StateWriter:
    """Turns values into JSON nodes. Arrays are collected in `arrays`, and the nodes refer to them by name."""

    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self._objects: dict[int, tuple[int, object]] = {}

    def write_or_pickle(self, value: object) -> Node:
        before = dict(self.arrays), dict(self._objects)
        try:
            return self.write(value)
        except CannotBeKeptError as error:
            import torch

            self.arrays, self._objects = before
            try:
                torch.save(value, pickled := io.BytesIO())  # It is a pickle whose tensors can be read without a GPU.
            except Exception:  # A class may refuse with any error.
                raise error from None
            return ["pickle", [class_name(error.value), self.write(np.frombuffer(pickled.getbuffer(), np.uint8))]]

    def write(self, value: Any) -> Node:
        kind = type(value)
        if value is None or kind in (bool, int, str):
            return ["plain", value]
        if kind is float:
            return ["float", repr(value)]
        if kind in _SEQUENCES.values():
            return [kind.__name__, [self.write(item) for item in value]]
        if kind in _MAPPINGS.values():
            return [kind.__name__, [[self.write(key), self.write(item)] for key, item in value.items()]]
        node = self._standard(value) or self._named(value) or self._numpy(value)
        return node or self._tables(value) or self._torch(value) or self._object(value)

    def _standard(self, value: Any) -> Node | None:
        kind = type(value)
        if kind in (slice, range):
            return [kind.__name__, self.write((value.start, value.stop, value.step))]
        if kind is defaultdict:
            return ["defaultdict", self.write((value.default_factory, dict(value)))]
        if kind is deque:
            return ["deque", self.write((list(value), value.maxlen))]
        if kind in _TIMES.values():
            return [kind.__name__, value.isoformat()]
        if kind is timedelta:
            return ["timedelta", self.write((value.days, value.seconds, value.microseconds))]
        if isinstance(value, Enum):
            return ["enum", self.write((kind, value.name))]
        if isinstance(value, PurePath):
            return ["path", str(value)]
        if isinstance(value, logging.Logger):
            return ["logger", value.name]
        if isinstance(value, functools.partial):
            return ["partial", self.write((value.func, value.args, value.keywords))]
        return None

    def _named(self, value: Any) -> Node | None:
        for name, pure in _PURE.items():
            if value is pure:
                return ["pure", name]
        if isinstance(value, type | FunctionType):
            if "<" in value.__qualname__:  # A lambda, or a class inside a function, has no name to be found by.
                raise CannotBeKeptError(value)
            return ["name", [value.__module__, value.__qualname__]]
        return None

    def _numpy(self, value: Any) -> Node | None:
        if isinstance(value, np.dtype):
            return ["dtype", self.write(np.empty(0, value))]
        if isinstance(value, np.generic):
            return ["scalar", self.write(np.asarray(value))]
        if isinstance(value, np.random.RandomState):
            return ["random_state", self.write(value.get_state())]
        if isinstance(value, np.random.Generator):
            return ["generator", self.write(value.bit_generator.state)]
        if type(value) not in (np.ndarray, np.memmap):
            return None
        if value.dtype == object:
            return ["objects", self.write((value.shape, list(value.ravel())))]
        name = f"array_{len(self.arrays)}"
        self.arrays[name] = value
        return ["array", name]

    def _tables(self, value: Any) -> Node | None:
        if isinstance(value, Telemetry):  # Its raw samples and labels are left out.
            columns = {name: value.column(name) for name in value.columns}
            return ["telemetry", self.write((astuple(value.grid)[:3], columns, value.targets, value.telecommands))]
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            return [type(value).__name__, value.isoformat()]
        if isinstance(value, pd.Interval):
            return ["interval", self.write((value.left, value.right, value.closed))]
        if isinstance(value, pd.MultiIndex):
            return ["multi_index", self.write((list(value), list(value.names)))]
        if isinstance(value, pd.Index):
            return ["index", self.write((value.to_numpy(), value.name))]
        if isinstance(value, pd.Series):
            return ["series", self.write((value.to_numpy(), value.index, value.name))]
        if isinstance(value, pd.DataFrame):
            return ["frame", self.write(([column for _, column in value.items()], value.columns))]
        return None

    def _torch(self, value: Any) -> Node | None:
        """A tensor that was on a GPU is read back onto the CPU."""
        if class_name(value) == "torch.device":
            return ["torch_device", self.write("cpu")]
        if class_name(value) not in ("torch.Tensor", "torch.nn.parameter.Parameter"):
            return None
        return [type(value).__name__, self.write(value.detach().cpu().numpy())]

    def _object(self, value: Any) -> Node:
        if id(value) in self._objects:
            return ["again", self._objects[id(value)][0]]
        number = len(self._objects)
        self._objects[id(value)] = number, value  # While it is held, no other object can get its id.
        try:
            reduced: list[Any] = [*value.__reduce_ex__(2), None]
        except TypeError as error:
            raise CannotBeKeptError(value) from error
        maker, arguments, state, *items = reduced
        # scikit-learn's compiled classes are made by a function of theirs, or by the class itself.
        if maker is copyreg.__newobj__ or getattr(maker, "__name__", "") == "newObj":  # type: ignore[attr-defined]
            arguments = arguments[1:]
        elif getattr(maker, "__name__", "").startswith("__pyx_unpickle_"):
            state = state or arguments[2]
            arguments = ()
        elif maker is not type(value) or (
            not hasattr(value, "__setstate__") and not class_name(value).startswith("sklearn.")
        ):
            raise CannotBeKeptError(value)
        if any(item is not None for item in items):
            raise CannotBeKeptError(value)
        return ["object", [number, self.write(type(value)), self.write(arguments), self._attributes(state)]]

    def _attributes(self, state: Any) -> Node:
        """Write an object's attributes. A device such as `cuda:0` becomes `cpu`, since tensors are read back there."""
        if type(state) is not dict:
            return self.write(state)
        pairs = []
        for name, value in state.items():
            is_a_gpu = isinstance(value, str) and "device" in name and re.fullmatch(r"cuda(:\d+)?", value)
            try:
                pairs.append([self.write(name), self.write("cpu" if is_a_gpu else value)])
            except CannotBeKeptError as error:
                raise CannotBeKeptError(error.value, f".{name}{error.place}") from None
        return ["dict", pairs]


class StateReader:
    """Turns a StateWriter's nodes back into values. It imports only the classes that `trust` allows."""

    def __init__(self, arrays: Mapping[str, np.ndarray], trust: Trust) -> None:
        self._arrays, self._trust = arrays, trust
        self._objects: dict[int, object] = {}

    def read(self, node: Node) -> Any:
        kind, content = node
        if kind in _SEQUENCES:
            return _SEQUENCES[kind](self.read(item) for item in content)
        if kind in _MAPPINGS:
            return _MAPPINGS[kind]({self.read(key): self.read(item) for key, item in content})
        if kind in _FROM_TEXT:
            return _FROM_TEXT[kind](content)
        if kind in _FROM_PARTS:
            return _FROM_PARTS[kind](*self.read(content))
        match kind:
            case "plain":
                return content
            case "array":
                return self._arrays[content]
            case "name":
                return self._trust.locate(*content)
            case "object":
                return self._object(*content)
            case "pickle":
                import torch

                self._trust.require_trust(f"a pickle, for a {content[0]}")
                device = None if torch.cuda.is_available() else "cpu"
                return torch.load(io.BytesIO(self.read(content[1])), device, weights_only=False)
            case "again":
                return self._objects[content]
        return _converted(kind, self.read(content))

    def _object(self, number: int, name: Node, arguments: Node, attributes: Node) -> object:
        kind = self.read(name)
        made = self._objects[number] = kind.__new__(kind, *self.read(arguments))
        state = self.read(attributes)
        if state is not None and hasattr(made, "__setstate__"):
            made.__setstate__(state)
        elif state is not None:
            in_dict, in_slots = state if isinstance(state, tuple) else (state, {})
            for key, value in {**(in_dict or {}), **in_slots}.items():
                object.__setattr__(made, key, value)  # This works on a frozen dataclass too.
        return made


def _converted(kind: str, value: Any) -> Any:
    """Return a NumPy or torch object, given the name of its kind and the value that was written in its place."""
    match kind:
        case "torch_device":
            import torch

            return torch.device(value)
        case "dtype":
            return value.dtype
        case "scalar":
            return value[()]
        case "random_state":
            random_state = np.random.RandomState()
            random_state.set_state(value)
            return random_state
        case "generator":
            require(value["bit_generator"] in _BIT_GENERATORS, "A kept random generator is of an unknown kind.")
            bits = getattr(np.random, value["bit_generator"])()
            bits.state = value
            return np.random.Generator(bits)
        case "Tensor" | "Parameter":
            import torch

            tensor = torch.from_numpy(value)
            return tensor if kind == "Tensor" else torch.nn.Parameter(tensor, requires_grad=False)
    raise EsabenchError(f"A kept detector holds a value of the unknown kind '{kind}'; upgrade esabench.")
