"""A base for models that are neural networks, ours and plug-ins alike."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from esabench.console import note, progress
from esabench.data.standardize import Standardizer
from esabench.data.telemetry import Telemetry
from esabench.detectors.chunks import kind_of
from esabench.detectors.gpu_memory import in_pieces
from esabench.detectors.nn import own_state
from esabench.detectors.nn.repeatable import repeatable
from esabench.detectors.nn.training import Trainable, Training
from esabench.detectors.nn.windows import Fragments, WindowSource, fits_on_device, window_starts
from esabench.errors import BatchTooLargeError, EsabenchError, is_gpu_full, other_cause, require, require_format

FORMAT = 1
_LEARNED = "attributes.pt"
_ROWS_IN_A_BATCH = {"cpu": 1 << 13, "cuda": 1 << 18}  # When scoring, over all the windows of the batch.

Result = TypeVar("Result")


@dataclass(kw_only=True, eq=False)
class Network(Trainable):
    """Trains on windows of nominal rows, with early stopping and checkpoints, and stores the weights.

    A subclass defines `build`, `loss` and `score_windows`. They work on standardized inputs: every column of
    the telemetry, with the targets at the positions `self.targets`. `self.current_epoch` counts from 1.

    Parameters
    ----------
    window, batch_size
        The rows in a window, and the windows in a training step.
    max_epochs, max_steps
        The most epochs, and the most steps in each.
    patience, min_delta
        Training stops after `patience` epochs in which the validation loss has not dropped by `min_delta`.
    learning_rate, keep_best
        Adam's rate, and whether to keep the best epoch's weights or the last one's.
    seed, device, cuda_graph
        The seed, the torch device, and whether a GPU replays the training step as a CUDA graph.

    Examples
    --------
    >>> import torch
    >>> class Linear(esabench.Network):
    ...     def build(self, inputs, targets):
    ...         return torch.nn.Linear(inputs, targets)
    ...     def loss(self, batch):
    ...         return (self.module(batch[:, :-1]) - batch[:, 1:, self.targets]).square().mean()
    ...     def score_windows(self, batch):
    ...         return (self.module(batch[:, -2]) - batch[:, -1, self.targets]).abs()
    >>> esabench.run(Linear(max_epochs=1, max_steps=5), "mission=demo")
    """

    window: int = 64

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.window >= 1, f"window must be at least 1, not {self.window}.")
        self.checkpoint: Path | None = None
        """A file to resume from, and to write after each epoch."""
        self.history: list[dict[str, Any]] = []
        self._state_as_built: dict[str, Any] = {}

    def use_checkpoint(self, file: Path) -> None:
        """Name a file to resume from, and to write after each epoch."""
        self.checkpoint = file

    def training_history(self) -> list[dict[str, Any]]:
        """Return the losses by epoch. Epoch 0 is the untrained network."""
        return self.history

    def build(self, inputs: int, targets: int) -> torch.nn.Module:
        """Return the untrained module for this many input columns and targets. It becomes `self.module`."""
        raise NotImplementedError

    def score_windows(self, batch: torch.Tensor) -> torch.Tensor:
        """Return the score of each window's last row, as (windows,) or (windows, targets). `batch` is as in `loss`."""
        raise EsabenchError(f"{type(self).__name__} must define score_windows(batch), or else predict(series, data).")

    def score_rows(self, rows: torch.Tensor) -> torch.Tensor:
        """Return what `score_windows` gives every window of these consecutive `rows`. A convolution can be faster."""
        return self.score_windows(rows.unfold(0, self.scoring_window, 1).transpose(1, 2).contiguous())

    @property
    def windows_at_once(self) -> int:
        """How many windows are scored in one call. If a GPU fills up, fewer are."""
        return max(_ROWS_IN_A_BATCH[kind_of(self.device)] // self.scoring_window, 1)

    def predict(self, series: WindowSource, data: Telemetry) -> np.ndarray:
        """Return the scores of `data` as (rows,) or (rows, targets). `series` holds its standardized inputs.

        By default each row gets the score of the window that ends on it, and the rows before the first window get NaN.
        """
        earlier = self.scoring_window - 1
        scores = np.full((len(series), len(self.targets)), np.nan, np.float32, order="F")

        def score_part(part: slice) -> np.ndarray:
            found = self.score_rows(series.rows(slice(part.start, part.stop + earlier)))
            windows = part.stop - part.start
            require(
                found.shape in ((windows,), (windows, len(self.targets))),
                f"{type(self).__name__}.score_windows must return (windows,) or (windows, targets), here ({windows},) "
                f"or ({windows}, {len(self.targets)}), not {tuple(found.shape)}.",
            )
            return found.float().cpu().numpy()

        with progress("Scoring", len(series) - earlier) as task:
            for part, found in in_pieces(len(series) - earlier, self.windows_at_once, score_part):
                if found.ndim < scores.ndim:
                    scores = scores[:, 0].copy()
                scores[earlier:][part] = found
                task.advance(len(found))
        return scores

    @property
    def training_window(self) -> int:
        """The rows in a training window. By default, `window`."""
        return self.window

    @property
    def scoring_window(self) -> int:
        """The rows in a window that is scored. By default, `training_window`."""
        return self.training_window

    @property
    def rows_of_history(self) -> int:
        """How many earlier rows a row's score depends on. A subclass with its own `predict` must say so again."""
        return self.scoring_window - 1

    def initialize(self, train: Telemetry) -> Fragments:
        """Standardize and build, without training. Return the runs of rows that windows are taken from."""
        fragments = Fragments.of(train, self.training_window, self.learns_from_labels)
        nominal = fragments.training.to_flags(len(train)) & ~train.labelled()
        require(nominal.any(), "No unlabelled training row lies before the validation date; train on more.")
        self.standardizer = self.fit_standardizer(train, nominal)
        self._build([train.columns.index(name) for name in train.targets])
        return fragments

    def fit_standardizer(self, train: Telemetry, nominal: np.ndarray) -> Standardizer:
        """Return the Standardizer of the inputs, fitted on the rows of `train` where the mask `nominal` is set."""
        return Standardizer().fit(train, nominal=nominal)

    def _build(self, targets: list[int]) -> None:
        with repeatable(self.device, self.seed):
            self.module = self.build(len(self.standardizer.columns), len(targets)).to(self.device)
        self.targets = torch.tensor(targets, device=self.device)
        self._state_as_built = own_state.own_state(self)

    def fit(self, train: Telemetry) -> None:
        """Standardize, build and train."""
        length = self.training_window
        require(  # Before building, since a mistyped window can make a module that fills the memory.
            length <= len(train),
            f"Too little nominal data: a window takes {length} unlabelled rows, and training has {len(train)} rows in "
            "all; lower detector.model.window, or train on more rows.",
        )
        fragments = self.initialize(train)
        for part, rows in (("training", fragments.training), ("validation", fragments.validation)):
            require(
                rows.lengths.max(initial=0) >= length,
                f"Too little nominal data: a window takes {length} unlabelled rows, and the longest run in the {part} "
                f"part has {rows.lengths.max(initial=0)}; move mission.validation_start, or train on more rows.",
            )
        note(f"  Training on {self.device} for at most {self.max_epochs:,} epochs of {self.max_steps:,} steps")
        starts = window_starts(fragments.training, length), window_starts(fragments.validation, length)
        try:
            self._on_series(train, lambda series: self._train(series, *starts), self.learns_from_labels)
        except RuntimeError as error:
            if not is_gpu_full(error):
                raise
            raise BatchTooLargeError(
                f"The GPU is full with batches of {self.batch_size}; see what else holds it with nvidia-smi, or lower "
                f"detector.model.batch_size (in a benchmark, overrides.NAME.model.batch_size).{other_cause(error)}"
            ) from error

    def _train(self, series: WindowSource, training_starts: np.ndarray, validation_starts: np.ndarray) -> None:
        untrained = copy.deepcopy(self.module.state_dict())
        training = Training(self, series, self.training_window)
        try:
            training.run(training_starts, validation_starts, self.checkpoint)
        except RuntimeError as error:
            if is_gpu_full(error):  # A second try must start where this one did.
                self.module.load_state_dict(untrained)
            raise
        finally:
            self.module.zero_grad()  # The gradients would keep a CUDA graph's memory.
            self.optimizers = []
        self.history = training.history

    def score(self, test: Telemetry) -> np.ndarray:
        """Standardize the telemetry, and return the scores that `predict` gives it."""
        self.module.eval()
        own = type(self)
        reads_each_row_once = own.score_windows is not Network.score_windows or own.score_rows is not Network.score_rows
        with torch.no_grad():
            if not reads_each_row_once:
                return self._on_series(test, lambda series: self.predict(series, test))
            with repeatable(self.device, self.seed):  # It needs no standardized copy of the whole series.
                return self.predict(WindowSource(test, self.standardizer, self.device, resident=False), test)

    def _on_series(self, data: Telemetry, work: Callable[[WindowSource], Result], labelled: bool = False) -> Result:
        """Return what `work` makes of the data. If the GPU fills up, try again with the data kept off it."""
        if fits_on_device(data, self.standardizer, self.device):
            try:
                with repeatable(self.device, self.seed):
                    return work(WindowSource(data, self.standardizer, self.device, True, labelled))
            except RuntimeError as error:
                if not is_gpu_full(error):
                    raise
            note("  The GPU is full; trying again with the telemetry kept off it.")
        with repeatable(self.device, self.seed):
            return work(WindowSource(data, self.standardizer, self.device, False, labelled))

    def save(self, folder: Path) -> None:
        """Write the weights and the standardization as network.pt, and any attributes that training changed."""
        state = {
            "format": FORMAT,
            "weights": self.module.state_dict(),
            "columns": self.standardizer.columns,
            "offset": self.standardizer.offset.tolist(),
            "scale": self.standardizer.scale.tolist(),
            "targets": self.targets.tolist(),
            "history": self.history,
        }
        with (folder / "network.pt").open("wb") as file:
            torch.save(state, file)
        if learned := own_state.learned_since(self._state_as_built, self):
            with (folder / _LEARNED).open("wb") as file:
                torch.save(learned, file)

    def load(self, folder: Path) -> None:
        """Read what `save` wrote, without running any code from it."""
        state = torch.load(folder / "network.pt", "cpu", weights_only=True)
        require_format(state["format"], FORMAT, folder / "network.pt")
        self.standardizer = Standardizer()
        self.standardizer.columns, self.history = state["columns"], state["history"]
        self.standardizer.offset, self.standardizer.scale = np.array(state["offset"]), np.array(state["scale"])
        self._build(state["targets"])
        self.module.load_state_dict(state["weights"])
        self.current_epoch = len(self.history)
        if (folder / _LEARNED).exists():
            own_state.restore_own_state(self, torch.load(folder / _LEARNED, "cpu", weights_only=True))


def initialize_like_keras(module: torch.nn.Module) -> None:
    """Glorot-uniform kernels, orthogonal recurrent kernels, and zero biases but for an LSTM's forget gate."""
    for layer in module.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv1d):
            torch.nn.init.xavier_uniform_(layer.weight)
            torch.nn.init.zeros_(layer.get_parameter("bias"))
        elif isinstance(layer, torch.nn.LSTM):
            kernel, recurrent, bias, second_bias = layer.parameters()
            torch.nn.init.xavier_uniform_(kernel)
            torch.nn.init.orthogonal_(recurrent)
            torch.nn.init.zeros_(bias)
            torch.nn.init.ones_(bias[layer.hidden_size : 2 * layer.hidden_size])
            # Keras has one bias. Training both of torch's would double its learning rate.
            torch.nn.init.zeros_(second_bias).requires_grad_(False)
