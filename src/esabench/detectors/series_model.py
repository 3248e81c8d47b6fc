"""Another library's time-series detector, run here or by another environment's Python."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.foreign.batches import context_for, score_in_batches
from esabench.detectors.foreign.runners import ProcessRunner, Runner, python_command
from esabench.errors import EsabenchError, require, require_known
from esabench.meter import untimed

_PROTOCOLS = ("split", "joined", "transductive")
_CHUNK_ROWS = 20_000
_PICKLE, _ARRAYS = "estimator.pickle", "series.npz"


class SeriesModel:
    """A time-series detector of pyod, aeon, dtaianomaly, TSB-AD or the like. It gets the targets, as rows x channels.

    Parameters
    ----------
    estimator
        A mapping of the class's `_target_` and its arguments or, without `python`, an object that is not yet fitted.
        A class that takes the number of channels, a seed or a device receives it.
    python
        The Python of another environment, which needs only the estimator's library and NumPy.
    protocol
        With `split` it is fitted on the training rows, and scores the test rows. With `joined` it scores both as one
        series, and with `transductive` it is also fitted on both. None follows TSB-AD's runner for that library's
        detectors; others get `split`, unless they cannot score new rows.
    standardize
        Whether it gets standardized values. With None, all do but TSB-AD's, whose runner gives them raw ones.
    max_train_rows, max_epochs
        It gets at most this many of the latest training rows, and this number of epochs if it takes one.

    Examples
    --------
    >>> usad = {"_target_": "TSB_AD.models.USAD.USAD", "win_size": 100}
    >>> esabench.run(SeriesModel(usad, python="tsb/bin/python"), "mission=demo")
    """

    def __init__(
        self,
        estimator: Any,
        python: str | None = None,
        protocol: str | None = None,
        standardize: bool | None = None,
        max_train_rows: int | None = 100_000,
        max_epochs: int | None = None,
        seed: int = 42,
        device: str = "cpu",
    ) -> None:
        if isinstance(estimator, Mapping) or python or not hasattr(estimator, "fit"):
            require_target(estimator)
        if python:
            python_command(python)
        if protocol is not None:
            require_known("detector.model.protocol", protocol, _PROTOCOLS)
        require(max_train_rows is None or max_train_rows >= 2, "max_train_rows must be at least 2, or null.")
        require(max_epochs is None or max_epochs >= 1, "max_epochs must be at least 1, or null.")
        self.estimator, self.python, self.protocol, self.standardize = estimator, python, protocol, standardize
        self.max_train_rows, self.max_epochs, self.seed, self.device = max_train_rows, max_epochs, seed, device

    def _start(self, channels: int) -> str | None:
        """Import the library and build the estimator. Return the protocol of TSB-AD's runner, if it is TSB-AD's."""
        is_config = isinstance(self.estimator, Mapping)
        title = self.estimator["_target_"] if is_config else type(self.estimator).__name__
        with untimed():  # Nor does a built-in detector's time include importing torch.
            self._runner = ProcessRunner(title, self.python, self.device) if self.python else Runner(title)
            self._runner.call("build", self.estimator, channels, self.seed, self.device, self.max_epochs)
            protocol: str | None = self._runner.call("tsb_ad_protocol")
        return protocol

    def fit(self, train: Telemetry) -> None:
        channels, self._training_rows = len(train.targets), len(train)
        of_tsb_ad = self._start(channels)
        self._protocol = self.protocol or of_tsb_ad or "split"
        self._offset, self._scale = np.zeros(channels), np.ones(channels)
        if self.standardize or (self.standardize is None and not of_tsb_ad):
            standardizer = Standardizer(binary=False).fit(train, train.targets)
            self._offset, self._scale = standardizer.offset, standardizer.scale
        self._training = self._values(train, slice(max(len(train) - (self.max_train_rows or len(train)), 0), None))
        if self._protocol == "transductive":
            return
        self._runner.call("fit", self._training)
        if not (self.protocol or of_tsb_ad):
            trial = self._training[: 2 * context_for(self._runner.call("window"))]
            self._protocol = "split" if self._runner.call("scores_new_rows", trial) else "transductive"

    def _values(self, data: Telemetry, rows: slice) -> np.ndarray:
        return np.ascontiguousarray((data.block(data.targets, rows).T - self._offset) / self._scale)

    def training_scores(self) -> np.ndarray:
        """Return the scores of the rows that it was fitted on, and NaN for earlier ones. They read no test row."""
        own = self._runner.call(
            "fit_and_score" if self._protocol == "transductive" else "score_training", self._training
        )
        return np.concatenate([np.full((self._training_rows - len(own), *own.shape[1:]), np.nan), own])

    def score(self, test: Telemetry) -> np.ndarray:
        earlier = self._training[:0] if self._protocol == "split" else self._training

        def read(rows: slice) -> np.ndarray:
            """Return some rows of the series that is made of `earlier` and the test rows."""
            of_test = slice(max(rows.start - len(earlier), 0), max(rows.stop - len(earlier), 0))
            return np.concatenate([earlier[rows], self._values(test, of_test)])

        rows = len(earlier) + len(test)
        if self._protocol == "transductive":
            scores = self._runner.call("fit_and_score", read(slice(0, rows)))
        else:
            context = context_for(self._runner.call("window"))
            scores = score_in_batches(partial(self._runner.call, "score"), read, rows, _CHUNK_ROWS, context)
        return scores[len(earlier) :]

    def save(self, folder: Path) -> None:
        """Write nothing if the estimator cannot be pickled. Its scores are cached all the same."""
        try:
            (folder / _PICKLE).write_bytes(self._runner.call("dump"))
        except EsabenchError:
            return
        sizes: dict[str, Any] = {"protocol": self._protocol, "training_rows": self._training_rows}
        np.savez(folder / _ARRAYS, training=self._training, offset=self._offset, scale=self._scale, **sizes)

    def load(self, folder: Path) -> None:
        with np.load(folder / _ARRAYS, allow_pickle=False) as arrays:
            self._training, self._offset, self._scale = arrays["training"], arrays["offset"], arrays["scale"]
            self._protocol, self._training_rows = str(arrays["protocol"]), int(arrays["training_rows"])
        self._start(self._training.shape[1])
        self._runner.call("restore", (folder / _PICKLE).read_bytes())


def require_target(estimator: object) -> None:
    target = estimator.get("_target_") if isinstance(estimator, Mapping) else None
    require(
        isinstance(target, str) and "." in target and all(part.isidentifier() for part in target.split(".")),
        "series_model needs a class, written module.Class; set detector.model.estimator._target_.",
    )
