"""A model or threshold as it was at one moment, which can be called again and again without a trace."""

import copy
import random
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, TypeVar

import numpy as np

from esabench.data.telemetry import Telemetry

Component = TypeVar("Component")

_ADAPTERS = tuple(f"esabench.detectors.{name}" for name in ("outlier_model", "series_model", "timeeval"))


def is_built_in(module: str) -> bool:
    """Return whether a module's models and thresholds are all esabench's code, and not adapters to someone else's."""
    return module.startswith("esabench.") and module not in _ADAPTERS


class Snapshot(Generic[Component]):
    """It holds the global random generators' states too, so that a component that draws from them repeats itself."""

    def __init__(self, component: Component) -> None:
        self._component, self._generators = _copy(component), _GlobalGenerators()

    @contextmanager
    def restored(self) -> Iterator[Component]:
        """Yield a new copy of the component as it was."""
        now = _GlobalGenerators()
        self._generators.restore()
        try:
            yield _copy(self._component)
        finally:
            now.restore()


class _GlobalGenerators:
    def __init__(self) -> None:
        self._torch = sys.modules.get("torch")
        self._states = random.getstate(), np.random.get_state()
        self._torch_state = self._torch.get_rng_state() if self._torch else None

    def restore(self) -> None:
        random.setstate(self._states[0])
        np.random.set_state(self._states[1])
        if self._torch:
            self._torch.set_rng_state(self._torch_state)


def _copy(component: Component) -> Component:
    """A built-in keeps no state between calls, and needs no copy. Nor does telemetry, which is read-only."""
    if is_built_in(type(component).__module__):
        return component
    attributes = getattr(component, "__dict__", {}).values()
    shared = {id(value): value for value in attributes if isinstance(value, Telemetry)}
    copied = _deep_copy(component, shared)
    if copied is component:  # It holds something like a lock or an open file, which the copy then shares.
        shared |= {id(value): value for value in attributes if _deep_copy(value, shared) is value}
        copied = _deep_copy(component, shared)
    return copied


def _deep_copy(value: Component, shared: Mapping[int, object]) -> Component:
    """Return a copy of all but the objects in `shared`, by their ids, or the value itself if it cannot be copied."""
    try:
        return copy.deepcopy(value, dict(shared))
    except Exception:  # A class may refuse with any error.
        return value
