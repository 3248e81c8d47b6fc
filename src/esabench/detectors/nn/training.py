"""The training loop that all networks share."""

import copy
import math
import pickle
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from esabench.console import note, progress, warn
from esabench.detectors.chunks import kind_of
from esabench.detectors.nn import own_state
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
class Trainable:
    """The settings and the methods of Network that the training loop uses. `max_steps` is the length of an epoch."""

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

    learns_from_labels: ClassVar[bool] = False
    """If True, windows include labelled rows, and `loss` and `training_step` get their labels after the batch."""

    def __post_init__(self) -> None:
        self.module: torch.nn.Module
        self.current_epoch = 0
        """The epoch that is being trained, from 1."""
        self.optimizers: list[Optimizer] = []
        """During training, what `build_optimizer` returned."""
        for name in ("batch_size", "max_epochs", "max_steps", "patience"):
            require(getattr(self, name) >= 1, f"{name} must be at least 1, not {getattr(self, name)}.")
        require(self.learning_rate > 0, f"learning_rate must be above 0, not {self.learning_rate}.")

    def loss(self, batch: torch.Tensor) -> torch.Tensor:
        """Return the mean loss of a batch: windows x `training_window` x inputs. Early stopping follows it."""
        raise NotImplementedError

    def training_step(self, batch: torch.Tensor, *labels: torch.Tensor) -> torch.Tensor:
        """Update the weights from a batch, and return its loss. By default, every optimizer lowers `loss`."""
        return self.descend(self.loss(batch, *labels), *self.optimizers)

    def descend(self, loss: torch.Tensor, *optimizers: Optimizer) -> torch.Tensor:
        """Take one step of these `optimizers` down the gradient of `loss`, and return `loss`."""
        for optimizer in optimizers:
            optimizer.zero_grad(set_to_none=True)
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        return loss

    def build_optimizer(self, parameters: list[torch.nn.Parameter]) -> Optimizer | Sequence[Optimizer]:
        """Return the optimizer for the trainable parameters, or a list of several. By default it is `adam`."""
        return self.adam(parameters)

    def adam(self, parameters: Iterable[torch.nn.Parameter]) -> Optimizer:
        """Return Adam for these `parameters`, at `learning_rate` and with Keras's constants."""
        return torch.optim.Adam(parameters, self.learning_rate, eps=1e-7, fused=True)

    def build_lr_scheduler(self, optimizer: Optimizer) -> LRScheduler | None:
        """Return a schedule for an optimizer's learning rate, which steps after each epoch. By default, None."""
        return None

    def after_each_epoch(self, record: dict[str, float]) -> None:
        """Called with an epoch's `epoch`, `loss`, `validation_loss` and `learning_rate`. By default it does nothing."""


def validation_count(windows: int, max_steps: int) -> int:
    """Return about how many validation windows are used. A short epoch thins them, or they would take most of it."""
    return min(max(windows * max_steps // _FULL_EPOCH, _FEWEST_VALIDATION_WINDOWS), windows)


class Training:
    """Trains a network on the windows of `length` rows of a series, with early stopping and checkpoints."""

    def __init__(self, network: Trainable, series: WindowSource, length: int) -> None:
        self._network, self._module, self._series, self._length = network, network.module, series, length
        built = network.build_optimizer([each for each in self._module.parameters() if each.requires_grad])
        network.optimizers = list(built) if isinstance(built, Sequence) else [built]
        self._schedulers = [each for each in map(network.build_lr_scheduler, network.optimizers) if each]
        # As methods, these would make a cycle with `step`, which would keep a GPU's memory after a failed training.
        self.loss: Loss = lambda batch: network.loss(*series.inputs_and_labels(batch))
        learn: Loss = lambda batch: network.training_step(*series.inputs_and_labels(batch))  # noqa: E731
        self.step = Step(self._module, self.loss, learn, network.optimizers[0], network.device)
        network.current_epoch = 1
        self._state_at_start = own_state.own_state(network)
        self._best: dict[str, torch.Tensor] = {}
        self.history: list[dict[str, Any]] = []
        """The losses by epoch. Epoch 0 is the untrained network."""

    def run(self, training: np.ndarray, validation: np.ndarray, checkpoint: Path | None = None) -> None:
        """Train on the windows that begin at the rows `training`, and stop early on those at `validation`."""
        network = self._network
        size = min(network.batch_size, len(training))
        steps = min(network.max_steps, len(training) // size)
        wanted = validation_count(len(validation), network.max_steps)
        validation = validation[:: max(len(validation) // wanted, 1)].copy()
        resumed = checkpoint is not None and self._resume(checkpoint)
        if not resumed:
            self._record(None, validation)
        self.prepare(training[:size])

        with progress("Training", network.max_epochs * steps) as task:
            task.advance((len(self.history) - 1) * steps)
            while len(self.history) <= network.max_epochs and self._stale_epochs() < network.patience:
                rng = np.random.default_rng([network.seed, len(self.history)])
                reseed(network.device, int(rng.integers(2**63)))
                self._module.train()
                self.step.total.zero_()
                for batch in self._series.batches(rng.choice(training, steps * size, False), self._length, size):
                    self.step(batch)
                    task.advance()
                self._record(self.step.total.item() / steps, validation)
                task.advance(
                    0, "epoch {epoch}: loss {loss:.4g}, validation {validation_loss:.4g}".format(**self.history[-1])
                )
                self._end_epoch()
                if checkpoint:
                    self._save(checkpoint)
        if network.keep_best:
            self._module.load_state_dict(self._best)

    def prepare(self, starts: np.ndarray) -> None:
        """Make `step` ready for batches of this many windows."""
        self._module.train()
        if self._network.device == "cpu" or not self._network.cuda_graph:
            return
        own = type(self._network)
        has_own_step = own.training_step is not Trainable.training_step
        if self._schedulers or has_own_step or own.build_optimizer is not Trainable.build_optimizer:
            note("  A CUDA graph would freeze this network's own step, optimizer or schedule, so it runs without one.")
            return
        (batch,) = self._series.batches(starts, self._length, len(starts))
        with own_state.left_as_it_was(self._network) as numbers:
            with self.step.undone():
                self.loss(batch)
            if own_state.own_numbers(self._network) == numbers:
                self.step.capture(batch)
            else:
                note("  The loss changes something outside torch, such as a counter, so it runs without a CUDA graph.")

    def _end_epoch(self) -> None:
        record = self.history[-1] | {"learning_rate": float(self._network.optimizers[0].param_groups[0]["lr"])}
        self._step_schedulers(record)
        self._module.train()
        with self.step.between_epochs():
            self._network.after_each_epoch(record)
            self._network.current_epoch += 1

    def _step_schedulers(self, epoch: dict[str, Any]) -> None:
        for scheduler in self._schedulers:
            if isinstance(scheduler, ReduceLROnPlateau):
                scheduler.step(epoch["validation_loss"])
            else:
                scheduler.step()

    def _record(self, loss: float | None, validation: np.ndarray) -> None:
        """Add an epoch's losses to the history, and keep the weights if its validation loss is the lowest yet."""
        size = max(_ROWS_IN_A_VALIDATION_BATCH[kind_of(self._network.device)] // self._length, 1)
        self._module.eval()
        with torch.no_grad():
            batches = self._series.batches(validation, self._length, size)
            validation_loss = float(sum(self.loss(batch).double() * len(batch) for batch in batches)) / len(validation)
        epoch = len(self.history)
        require(
            loss is None or math.isfinite(loss + validation_loss),
            f"The loss turned NaN or infinite in epoch {epoch}; lower detector.model.learning_rate, "
            "or label the extreme values in the training rows.",
        )
        if epoch and all(validation_loss < earlier["validation_loss"] for earlier in self.history[1:]):
            self._best = copy.deepcopy(self._module.state_dict())
        finite = validation_loss if math.isfinite(validation_loss) else None
        self.history.append({"epoch": epoch, "loss": loss, "validation_loss": finite})

    def _stale_epochs(self) -> int:
        """Return the number of epochs since the validation loss last improved by `min_delta`."""
        best, stale = math.inf, 0
        for epoch in self.history[1:]:
            if epoch["validation_loss"] < best - self._network.min_delta:
                best = epoch["validation_loss"]
                stale = 0
            else:
                stale += 1
        return stale

    def _save(self, checkpoint: Path) -> None:
        optimizers = self._network.optimizers
        state = {
            "weights": self._module.state_dict(),
            "best": self._best,
            "history": self.history,
            "moments": [optimizer.state_dict()["state"] for optimizer in optimizers],
            "rates": [[float(group["lr"]) for group in optimizer.param_groups] for optimizer in optimizers],
            "own": own_state.changed_since(self._state_at_start, own_state.own_state(self._network)),
            "generators": own_state.global_generators(),
        }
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
            state = torch.load(checkpoint, "cpu", weights_only=True)
            self._best, self.history = state["best"], state["history"]
        except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, ValueError, TypeError, OSError, EOFError):
            warn(f"{checkpoint} is damaged or outdated; training starts over.", of_run=False)
            return False
        self._module.load_state_dict(state["weights"])
        with warnings.catch_warnings():  # The optimizer's steps were taken by the process that wrote the checkpoint.
            warnings.filterwarnings("ignore", "(Detected call of|Seems like) `.*step")
            for epoch in self.history[1:]:
                self._step_schedulers(epoch)
        for optimizer, moments, rates in zip(self._network.optimizers, state["moments"], state["rates"]):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
            for group, rate in zip(optimizer.param_groups, rates):
                group["lr"] = rate
        own_state.restore_own_state(self._network, state["own"])
        own_state.restore_global_generators(state["generators"])
        note(f"  Resuming after epoch {len(self.history) - 1}")
        return True
