"""Another library's time-series detector behind one interface, whatever its own methods are called.

Another environment's Python runs this file as a program, which answers the calls of runners.py. So it imports
nothing of esabench, and keeps to what Python 3.8 and NumPy 1 have.
"""

from __future__ import annotations

import copy
import functools
import importlib
import importlib.util
import inspect
import os
import pickle
import queue
import random
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np

# What the libraries call these arguments and attributes.
_CHANNELS = ("feats", "enc_in", "input_c", "n_channels", "n_features")
_EPOCHS = ("epochs", "n_epochs", "max_epochs")
_SEEDS = ("seed", "random_state")
_WINDOWS = ("window_size_", "window_size", "win_size", "slidingWindow", "window")


class Estimator:
    """`source` is a config with a `_target_`, or an object that is not yet fitted. Values are rows x channels."""

    def __init__(self, source: Any, channels: int, seed: int, device: str, max_epochs: int | None) -> None:
        self._source, self._seed = source, seed
        self._defaults = {**dict.fromkeys(_CHANNELS, channels), **dict.fromkeys(_SEEDS, seed), "device": device}
        self._budget = dict.fromkeys(_EPOCHS, max_epochs) if max_epochs else {}
        with seeded(seed):
            self._model = self._build(source)
        if not hasattr(self._model, "fit"):
            raise TypeError("it has no fit; name a detector's class")
        if type(self._model).__module__.startswith("sklearn."):
            raise TypeError("scikit-learn's models read no series, and score normal rows higher; use outlier_model")

    def _build(self, config: Any) -> Any:
        if isinstance(config, list):
            return [self._build(item) for item in config]
        if not isinstance(config, dict) or "_target_" not in config:
            return copy.deepcopy(config)
        module, _, name = config["_target_"].rpartition(".")
        factory = getattr(importlib.import_module(module), name)
        given = {key: self._build(value) for key, value in config.items() if key not in ("_target_", "_partial_")}
        by_position = given.pop("_args_", [])
        taken = list(inspect.signature(factory).parameters)[len(by_position) :]
        arguments = {**_only(taken, self._defaults), **given, **_only(taken, self._budget)}
        make = functools.partial(factory, *by_position, **arguments)
        return make if config.get("_partial_") else make()

    def tsb_ad_protocol(self) -> str | None:
        """Return how TSB-AD's own runner feeds this detector, or None if it is of another library."""
        for kind in type(self._model).__mro__:
            if kind.__module__.startswith("TSB_AD.models.") and kind.__name__ != "BaseDetector":
                unsupervised = importlib.import_module("TSB_AD.model_wrapper").Unsupervise_AD_Pool
                return "transductive" if kind.__name__ in unsupervised else "joined"
        return None

    def fit(self, values: np.ndarray) -> None:
        with seeded(self._seed):
            self._model = self._build(self._source)
            _call(self._model.fit, values)

    def window(self) -> int:
        return window_of(self._model)

    def scores_new_rows(self, values: np.ndarray) -> bool:
        """Return False for a fitted detector that has only the scores of its training rows."""
        if _kept_scores(self._model) is None:
            return True
        try:
            self.score(values)
        except Exception as error:  # Any other may be due to the few rows of this trial.
            return not isinstance(error, NotImplementedError)
        return True

    def score(self, values: np.ndarray) -> np.ndarray:
        with seeded(self._seed):
            return _score(copy_of(self._model), values)

    def score_training(self, values: np.ndarray) -> np.ndarray:
        """Where a detector keeps its own scores of the rows that it was fitted on, they leave each row itself out."""
        kept = _kept_scores(self._model)
        return self.score(values) if kept is None else _for_each_row(kept, values, self._model)

    def fit_and_score(self, values: np.ndarray) -> np.ndarray:
        """Return the scores of a new detector that is fitted on these very rows."""
        other = copy.copy(self)
        other.fit(values)
        return other.score_training(values)

    def dump(self) -> bytes:
        return pickle.dumps(self._model)

    def restore(self, dumped: bytes) -> None:
        self._model = pickle.loads(dumped)


def _only(names: list[str], arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in names}


def _call(method: Any, values: np.ndarray) -> Any:
    """The method gets a copy, which it may change. aeon takes channels x rows unless it is told the axis of time."""
    return method(values.copy(), **_only(list(inspect.signature(method).parameters), {"axis": 0}))


def _kept_scores(model: Any) -> Any:
    return getattr(model, "decision_scores_", None)


def _score(model: Any, values: np.ndarray) -> np.ndarray:
    method = getattr(model, "decision_function", None) or getattr(model, "predict", None)
    if method is None:
        raise NotImplementedError("it has neither decision_function nor predict")
    return _for_each_row(_call(method, values), values, model)


def _for_each_row(output: Any, values: np.ndarray, model: Any) -> np.ndarray:
    """Return a score for each row. If there is one for each window, it goes to the window's last row."""
    scores = np.asarray(output.detach().cpu() if hasattr(output, "detach") else output, np.float64)
    if scores.shape[1:] == (1,):
        scores = scores[:, 0]
    missing = len(values) - len(scores) if scores.ndim else -1
    if scores.shape[1:] not in ((), values.shape[1:]) or not 0 <= missing <= max(window_of(model), len(scores) - 1):
        raise ValueError(
            f"it gave scores of shape {scores.shape} for {len(values)} rows; "
            "it must give one for each row, or for each window at a stride of 1"
        )
    return np.concatenate([np.full((missing, *scores.shape[1:]), np.nan), scores])


def copy_of(model: Any) -> Any:
    """Return a copy to score with, since some detectors go on learning as they score."""
    try:
        return copy.deepcopy(model)
    except Exception:  # A class may refuse with any error.
        return model


def window_of(model: object) -> int:
    """Return the number of rows that a detector reads at once, or 0 if it does not tell."""
    sizes = (getattr(model, name, None) for name in _WINDOWS)
    return next((int(size) for size in sizes if isinstance(size, (int, np.integer))), 0)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators inside the block. torch is imported now, in case a detector imports it later."""
    with ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if importlib.util.find_spec("torch"):
            import torch

            restoring.callback(torch.set_rng_state, torch.get_rng_state())
            torch.manual_seed(seed)
        yield


class Host:
    """Holds the estimator, in whichever process it runs."""

    def answer(self, method: str, arguments: tuple[Any, ...]) -> tuple[Any, tuple[str, str] | None]:
        """Return the result of a call and None or, if it fails, None and the error as one line and as a traceback."""
        try:
            if method == "build":
                self._estimator = Estimator(*arguments)
                return None, None
            return getattr(self._estimator, method)(*arguments), None
        except (Exception, SystemExit) as error:
            kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
            return None, (f"{kind}: {' '.join(str(error).split())[:300]}".rstrip(": ."), traceback.format_exc())


class _ArrayPickler(pickle.Pickler):
    """NumPy 1 cannot read the arrays that NumPy 2 pickles, so they travel as plain bytes."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.ndarray, (value.shape, value.dtype.str, bytearray(np.ascontiguousarray(value).data))
        return NotImplemented


def send(pipe: IO[bytes], message: object) -> None:
    _ArrayPickler(pipe, protocol=5).dump(message)
    pipe.flush()


def _serve() -> None:
    """Answer the calls on standard input. The arguments are the folders of the user's own modules."""
    sys.path[:] = [*sys.path[1:], *sys.argv[1:]]
    del sys.argv[1:]
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What the library prints goes to the log.
    # If a forked process held the pipe, esabench would not notice that this one has crashed.
    os.register_at_fork(after_in_child=lambda: os.dup2(2, answers.fileno()))
    pending: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                pending.put(pickle.load(calls))
        finally:  # esabench has hung up or died. This ends a training too, with all that it has started.
            os.killpg(0, signal.SIGKILL)

    threading.Thread(target=listen, daemon=True).start()
    host = Host()
    while True:
        send(answers, host.answer(*pending.get()))


if __name__ == "__main__":
    _serve()
