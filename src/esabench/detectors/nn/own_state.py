"""What a subclass of Network changes in itself during training, such as a step counter or the weight of a penalty.

A checkpoint and a stored network hold this beside the weights, as plain values that load without running code.
"""

import random
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import Any

import numpy as np
import torch

_LEFT_OUT = ("module", "optimizers", "history", "targets", "_state_as_built")
_DICTIONARIES = (dict, OrderedDict, Counter)
_ARRAY = "numpy.ndarray"


def own_state(network: Any) -> dict[str, Any]:
    """Return the network's attributes, and the numbers that its layers hold. Other kinds of object are left out."""
    attributes = {f"0.{name}": value for name, value in vars(network).items() if name not in _LEFT_OUT}
    for position, layer in enumerate(network.module.modules(), start=1):
        numbers = {name: value for name, value in vars(layer).items() if isinstance(value, int | float)}
        attributes |= {f"{position}.{name}": value for name, value in numbers.items()}
    state = {}
    for key, value in attributes.items():
        with suppress(TypeError):
            state[key] = _plain(value.data if isinstance(value, torch.nn.Parameter) else value)
    return state


def changed_since(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """Return `now` without the settings that training left alone, since a resumed job may have another device."""
    settings = {key for key, value in before.items() if isinstance(value, int | float | str | None)}
    return {key: value for key, value in now.items() if key not in settings or not _same(value, before[key])}


def learned_since(before: dict[str, Any], network: Any) -> dict[str, Any]:
    """Return what has changed in a network's own state, but for what the job that loads it chooses anew."""
    chosen = {f"0.{name}" for name in ("device", "current_epoch", *getattr(network, "scoring_settings", ()))}
    return {
        key: value
        for key, value in own_state(network).items()
        if key not in chosen and not key.endswith(".training") and not (key in before and _same(value, before[key]))
    }


def restore_own_state(network: Any, state: dict[str, Any]) -> None:
    owners = [network, *network.module.modules()]
    for key, saved in state.items():
        position, name = key.split(".")
        owner = owners[int(position)]
        present = getattr(owner, name, None)
        restored = _restored(saved, present, network.device)
        if restored is not present:
            setattr(owner, name, restored)


def own_numbers(network: Any) -> dict[str, float]:
    return {key: value for key, value in own_state(network).items() if isinstance(value, int | float)}


@contextmanager
def left_as_it_was(network: Any) -> Iterator[dict[str, float]]:
    """Yield the network's numbers, and take back what the code inside does to them and to the global generators."""
    numbers, generators = own_numbers(network), global_generators()
    yield numbers
    restore_own_state(network, numbers)
    restore_global_generators(generators)


def global_generators() -> tuple[Any, Any]:
    """Return the states of Python's and NumPy's own random generators. torch's is seeded anew in each epoch."""
    return random.getstate(), _plain(np.random.get_state())


def restore_global_generators(states: tuple[Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(_restored(states[1], None, "cpu"))


def _plain(value: Any) -> Any:
    """Return a copy made of numbers, text, tensors and their containers, or raise TypeError."""
    if hasattr(value, "state_dict"):
        return _plain(dict(value.state_dict()))
    if isinstance(value, torch.Generator):
        return value.get_state()
    if isinstance(value, np.random.Generator):
        return _plain(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return _plain(value.get_state())
    if type(value) is random.Random:
        return value.getstate()
    if isinstance(value, np.ndarray):
        return {_ARRAY: (_plain(value.tolist()), value.dtype.str, value.shape)}
    if isinstance(value, np.generic):
        return _plain(value.tolist())
    if type(value) is torch.Tensor:
        return value.detach().clone()
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if type(value) in _DICTIONARIES:
        return type(value)({_plain(key): _plain(each) for key, each in value.items()})
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise TypeError


def _restored(saved: Any, present: Any, device: str) -> Any:
    """Undo `_plain`. `present` is what stands in its place now, and is filled if others may refer to it."""
    if hasattr(present, "load_state_dict"):
        present.load_state_dict(_restored(saved, None, "cpu"))
    elif isinstance(present, torch.Generator):
        present.set_state(saved)
    elif isinstance(present, np.random.Generator):
        present.bit_generator.state = _restored(saved, None, device)
    elif isinstance(present, np.random.RandomState):
        present.set_state(_restored(saved, None, device))
    elif type(present) is random.Random:
        present.setstate(saved)
    elif isinstance(saved, torch.Tensor):
        if not isinstance(present, torch.Tensor):
            return saved.to(device)
        if not (present.requires_grad and present.is_leaf):
            return saved.to(present.device)
        present.data.copy_(saved)  # An optimizer holds this very tensor.
    elif type(saved) in (list, tuple):
        others = chain(present if isinstance(present, list | tuple) else (), repeat(None))
        return type(saved)(_restored(each, other, device) for each, other in zip(saved, others))
    elif type(saved) in _DICTIONARIES:
        if _ARRAY in saved:
            values, dtype, shape = saved[_ARRAY]
            return np.array(values, dtype).reshape(shape)
        by_key = present if isinstance(present, dict) else {}
        return type(saved)({key: _restored(each, by_key.get(key), device) for key, each in saved.items()})
    else:
        return saved
    return present


def _same(one: Any, other: Any) -> bool:
    """Return whether two results of `_plain` are equal."""
    if type(one) is not type(other):
        return False
    if isinstance(one, torch.Tensor):
        return one.device == other.device and torch.equal(one, other)
    if isinstance(one, dict):
        return _same(list(one.items()), list(other.items()))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_same, one, other))
    return bool(one == other)
