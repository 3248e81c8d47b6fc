"""What a subclass of Network changes in itself during training, such as a step counter or the weight of a penalty.

A checkpoint holds this beside the weights, as plain values that load without running code.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch

_CHECKPOINTED_APART = ("module", "optimizers", "history", "targets")


def own_state(network: Any) -> dict[str, Any]:
    """Return the network's attributes, and the numbers that its layers hold. Other kinds of object are left out."""
    attributes = {f"0.{name}": value for name, value in vars(network).items() if name not in _CHECKPOINTED_APART}
    for position, layer in enumerate(network.module.modules(), start=1):
        numbers = {name: value for name, value in vars(layer).items() if isinstance(value, int | float)}
        attributes |= {f"{position}.{name}": value for name, value in numbers.items()}
    state = {}
    for key, value in attributes.items():
        with suppress(TypeError):
            state[key] = _plain(value)
    return state


def changed_since(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    """Return `now` without the settings that training left alone, since a resumed job may have another device."""
    settings = {key for key, value in before.items() if isinstance(value, int | float | str | None)}
    return {key: value for key, value in now.items() if key not in settings or repr(value) != repr(before[key])}


def restore_own_state(network: Any, state: dict[str, Any]) -> None:
    owners = [network, *network.module.modules()]
    for key, saved in state.items():
        position, name = key.split(".")
        owner = owners[int(position)]
        present = getattr(owner, name, None)
        if hasattr(present, "load_state_dict"):
            present.load_state_dict(saved)  # type: ignore[union-attr]
        elif isinstance(present, torch.Generator):
            present.set_state(saved)
        elif isinstance(present, np.random.Generator):
            present.bit_generator.state = saved
        elif isinstance(present, np.ndarray):
            setattr(owner, name, np.array(saved, present.dtype))
        elif isinstance(saved, torch.Tensor):
            setattr(owner, name, saved.to(present.device if isinstance(present, torch.Tensor) else network.device))
        else:
            setattr(owner, name, saved)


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
    np.random.set_state(states[1])


def _plain(value: Any) -> Any:
    """Return a copy made of numbers, text, tensors and their containers, or raise TypeError."""
    if hasattr(value, "state_dict"):
        return _plain(dict(value.state_dict()))
    if isinstance(value, torch.Generator):
        return value.get_state()
    if isinstance(value, np.random.Generator):
        return _plain(value.bit_generator.state)
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if type(value) is torch.Tensor:
        return value.detach().clone()
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    if type(value) is dict:
        return {_plain(key): _plain(each) for key, each in value.items()}
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise TypeError
