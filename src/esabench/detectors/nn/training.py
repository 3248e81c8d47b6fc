"""The training loop that all networks share."""

import copy
import math
import pickle
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from esabench.console import note, progress, warn
from esabench.detectors.chunks import kind_of
from esabench.detectors.nn.repeatable import reseed
from esabench.detectors.nn.steps import Loss, Step
from esabench.detectors.nn.windows import WindowSource
from esabench.errors import require
from esabench.files import atomic

_FULL_EPOCH = 1000
_FEWEST_VALIDATION_WINDOWS = 512
# This does not follow the free memory: a loss may draw random numbers, which then depend on the batches.
_ROWS_IN_A_VALIDATION_BATCH = {"cpu": 1 << 15, "cuda": 1 << 17}


@dataclass(kw_only=True, eq=False)
class Schedule:
    """How a network is trained. `max_steps` is the length of an epoch."""

    batch_size: int = 64
    learning_rate: float = 0.001
    max_epochs: int = 1000
    max_steps: int = _FULL_EPOCH
    patience: int = 20
    min_delta: float = 0.0
    keep_best: bool = True
    cuda_graph: bool = True
    seed: int = 42
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name in ("batch_size", "max_epochs", "max_steps", "patience"):
            require(getattr(self, name) >= 1, f"{name} must be at least 1, not {getattr(self, name)}.")
        require(self.learning_rate > 0, f"learning_rate must be above 0, not {self.learning_rate}.")

    def build_optimizer(self, parameters: list[torch.nn.Parameter]) -> torch.optim.Optimizer:
        """Return the optimizer for the trainable parameters. By default it is Adam, with Keras's constants."""
        return torch.optim.Adam(parameters, self.learning_rate, eps=1e-7, fused=True)

    def build_lr_scheduler(self, optimizer: torch.optim.Optimizer) -> LRScheduler | None:
        """Return a schedule for the learning rate, which takes a step after each epoch. By default there is none."""
        return None

    def after_each_epoch(self, record: dict[str, float]) -> None:
        """Called with an epoch's `epoch`, `loss`, `validation_loss` and `learning_rate`. By default it does nothing."""


def validation_count(windows: int, max_steps: int) -> int:
    """Return about how many validation windows are used. A short epoch thins them, or they would take most of it."""
    return min(max(windows * max_steps // _FULL_EPOCH, _FEWEST_VALIDATION_WINDOWS), windows)


class Training:
    """Every epoch is seeded anew, so a resumed run needs only the weights, the optimizer's state and the losses."""

    def __init__(
        self, network: torch.nn.Module, loss: Loss, series: WindowSource, length: int, schedule: Schedule
    ) -> None:
        self._network = network
        self._loss = loss
        self._series = series
        self._length = length
        self._schedule = schedule
        self._on_gpu = schedule.device != "cpu"
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._optimizer = schedule.build_optimizer(trained)
        self._scheduler = schedule.build_lr_scheduler(self._optimizer)
        self.step = Step(network, loss, self._optimizer, schedule.device)
        self._best: dict[str, torch.Tensor] = {}
        self.history: list[dict[str, Any]] = []
        """The losses by epoch. Epoch 0 is the untrained network."""

    def run(self, training: np.ndarray, validation: np.ndarray, checkpoint: Path | None = None) -> None:
        """Train on the windows that begin at the rows `training`, and stop early on those at `validation`."""
        schedule = self._schedule
        size = min(schedule.batch_size, len(training))
        steps = min(schedule.max_steps, len(training) // size)
        wanted = validation_count(len(validation), schedule.max_steps)
        validation = validation[:: max(len(validation) // wanted, 1)].copy()
        resumed = checkpoint is not None and self._resume(checkpoint)
        if not resumed:
            self._record(None, validation)
        self.prepare(training[:size])

        with progress("Training", schedule.max_epochs * steps) as task:
            task.advance((len(self.history) - 1) * steps)
            while len(self.history) <= schedule.max_epochs and self._stale_epochs() < schedule.patience:
                rng = np.random.default_rng([schedule.seed, len(self.history)])
                reseed(schedule.device, int(rng.integers(2**63)))
                self._network.train()
                self.step.total.zero_()
                for batch in self._series.batches(rng.choice(training, steps * size, False), self._length, size):
                    self.step(batch)
                    task.advance()
                self._record(self.step.total.item() / steps, validation)
                task.advance(
                    0, "epoch {epoch}: loss {loss:.4g}, validation {validation_loss:.4g}".format(**self.history[-1])
                )
                learning_rate = float(self._optimizer.param_groups[0]["lr"])
                self._step_scheduler(self.history[-1])
                if checkpoint:
                    self._save(checkpoint)
                schedule.after_each_epoch(self.history[-1] | {"learning_rate": learning_rate})
        if schedule.keep_best:
            self._network.load_state_dict(self._best)

    def prepare(self, starts: np.ndarray) -> None:
        """Make `step` ready for batches of this many windows."""
        self._network.train()
        if not (self._on_gpu and self._schedule.cuda_graph):
            return
        if self._scheduler is not None or type(self._schedule).build_optimizer is not Schedule.build_optimizer:
            note("  A CUDA graph would freeze this network's own optimizer or schedule, so it runs without one.")
            return
        self.step.capture(next(self._series.batches(starts, self._length, len(starts))))

    def _step_scheduler(self, epoch: dict[str, Any]) -> None:
        if isinstance(self._scheduler, ReduceLROnPlateau):
            self._scheduler.step(epoch["validation_loss"])
        elif self._scheduler is not None:
            self._scheduler.step()

    def _record(self, loss: float | None, validation: np.ndarray) -> None:
        """Add an epoch's losses to the history, and keep the weights if its validation loss is the lowest yet."""
        size = max(_ROWS_IN_A_VALIDATION_BATCH[kind_of(self._schedule.device)] // self._length, 1)
        self._network.eval()
        with torch.no_grad():
            batches = self._series.batches(validation, self._length, size)
            validation_loss = float(sum(self._loss(batch).double() * len(batch) for batch in batches)) / len(validation)
        epoch = len(self.history)
        require(
            loss is None or math.isfinite(loss + validation_loss),
            f"The loss turned NaN or infinite in epoch {epoch}; lower detector.model.learning_rate, "
            "or label the extreme values in the training rows.",
        )
        if epoch and all(validation_loss < earlier["validation_loss"] for earlier in self.history[1:]):
            self._best = copy.deepcopy(self._network.state_dict())
        finite = validation_loss if math.isfinite(validation_loss) else None
        self.history.append({"epoch": epoch, "loss": loss, "validation_loss": finite})

    def _stale_epochs(self) -> int:
        """Return the number of epochs since the validation loss last improved by `min_delta`."""
        best, stale = math.inf, 0
        for epoch in self.history[1:]:
            if epoch["validation_loss"] < best - self._schedule.min_delta:
                best = epoch["validation_loss"]
                stale = 0
            else:
                stale += 1
        return stale

    def _save(self, checkpoint: Path) -> None:
        state = [self._network.state_dict(), self._optimizer.state_dict()["state"], self._best, self.history]
        with atomic(checkpoint, locked=True) as temporary, temporary.open("wb") as file:
            torch.save(state, file)

    def _resume(self, checkpoint: Path) -> bool:
        """Load the checkpoint, and return whether there was a sound one to load."""
        if not checkpoint.exists():
            return False
        try:
            with zipfile.ZipFile(checkpoint) as archive:  # torch does not check its own checksums.
                if archive.testzip():
                    raise zipfile.BadZipFile
            weights, moments, best, history = torch.load(checkpoint, "cpu", weights_only=True)
        except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, ValueError, OSError, EOFError):
            warn(f"{checkpoint} is damaged; training starts over.", of_run=False)
            return False
        self._network.load_state_dict(weights)
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        self._best, self.history = best, history
        with warnings.catch_warnings():  # The optimizer's steps were taken by the process that wrote the checkpoint.
            warnings.filterwarnings("ignore", "(Detected call of|Seems like) `.*step")
            for epoch in history[1:]:
                self._step_scheduler(epoch)
        note(f"  Resuming after epoch {len(history) - 1}")
        return True
