"""A program that speaks TimeEval's protocol, as the official harness's algorithms do."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from esabench.console import note
from esabench.data.formats.official import read_scores, write_preprocessed
from esabench.data.formats.times import span
from esabench.data.telemetry import Telemetry
from esabench.errors import EsabenchError, listing, require


class TimeEval:
    """`command` is run without a shell, with one JSON argument more: once to train, and once to score.

    The program is told the targets in `target_channels`, and its columns are taken to be in that order.

    Parameters
    ----------
    parameters
        The program's customParameters.
    time_limit, trains
        The time allowed for each call, and whether the program has a training step.

    Examples
    --------
    >>> model = TimeEval(["python", "algorithm.py"], {"window_size": 50})
    """

    def __init__(
        self,
        command: list[str],
        parameters: dict[str, Any] | None = None,
        time_limit: str = "12h",
        trains: bool = True,
    ) -> None:
        require(
            isinstance(command, list) and command,
            "The TimeEval adapter needs a list of words; set detector.model.command=[python,algorithm.py].",
        )
        require(isinstance(parameters, dict | None), "detector.model.parameters must be like {name:value}.")
        self.command, self.parameters = [str(word) for word in command], parameters or {}
        self.time_limit, self.trains = time_limit, trains
        self._seconds = span(time_limit, "detector.model.time_limit") / 1e9
        require(shutil.which(self.command[0]), f"'{command[0]}' is not a program; check detector.model.command.")

    def fit(self, train: Telemetry) -> None:
        self._model = TemporaryDirectory(prefix="esabench-model-")
        if self.trains:
            with TemporaryDirectory(prefix="esabench-") as folder:
                write_preprocessed(Path(folder, "data.csv"), train, train.codes)
                self._call("train", Path(folder), train.targets)

    def score(self, test: Telemetry) -> np.ndarray:
        with TemporaryDirectory(prefix="esabench-") as folder:
            write_preprocessed(Path(folder, "data.csv"), test, None)
            self._call("execute", Path(folder), test.targets)
            output = Path(folder, "anomaly_scores.ts")
            require(output.is_file(), f"{' '.join(self.command)} wrote no scores; it must write them to dataOutput.")
            scores = read_scores(output, len(test), len(test.targets), f"The output of {' '.join(self.command)}")
        order = self._order(test.targets)
        if scores.ndim == 1 or order == test.targets:
            return scores
        require(
            sorted(order) == sorted(test.targets),
            f"detector.model.parameters.target_channels must name the targets ({listing(test.targets)}); leave it out.",
        )
        return scores[:, [order.index(name) for name in test.targets]]

    def _order(self, targets: list[str]) -> list[str]:
        """Return the channels of the program's columns. Left to itself, an official one takes another order."""
        return list(self.parameters.get("target_channels") or targets)

    def save(self, folder: Path) -> None:
        shutil.copytree(self._model.name, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        self._model = TemporaryDirectory(prefix="esabench-model-")
        shutil.copytree(folder, self._model.name, dirs_exist_ok=True)

    def _call(self, step: str, folder: Path, targets: list[str]) -> None:
        model, log = str(Path(self._model.name, "model.pkl")), folder / "log"
        request = {
            "executionType": step,
            "dataInput": str(folder / "data.csv"),
            "dataOutput": str(folder / "anomaly_scores.ts"),
            "modelInput": model,
            "modelOutput": model,
            "customParameters": self.parameters | {"target_channels": self._order(targets)},
        }
        what = f"{' '.join(self.command)} ({step})"
        with log.open("wb") as file:
            process = subprocess.Popen(
                [*self.command, json.dumps(request)],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        try:
            code = process.wait(self._seconds)
        except subprocess.TimeoutExpired:
            raise EsabenchError(
                f"{what} was stopped after {self.time_limit}; raise detector.model.time_limit."
            ) from None
        finally:
            with suppress(ProcessLookupError):  # With whatever it started.
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if code:
            lines = log.read_text("utf-8", "replace").splitlines()[-30:]
            note("\n".join(lines))
            last_line = lines[-1] if lines else "it printed nothing"
            raise EsabenchError(f"{what} ended with status {code}: {last_line[:300]}")
