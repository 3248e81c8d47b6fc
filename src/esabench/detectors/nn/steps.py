"""One training step, captured as a CUDA graph where that is possible."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from esabench.console import note

Loss = Callable[[torch.Tensor], torch.Tensor]
"""Takes a batch, and returns its mean loss."""

_WARM_UP_STEPS = 3


class Step:
    """Calls `learn`, which updates the weights. Losses add up in `total` on the device, so no step waits for it."""

    def __init__(
        self, network: torch.nn.Module, loss: Loss, learn: Loss, optimizer: torch.optim.Optimizer, device: str
    ) -> None:
        self._network, self._loss, self._learn, self._optimizer = network, loss, learn, optimizer
        self.total = torch.zeros((), device=device)
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, batch: torch.Tensor) -> None:
        if self.graph is None:
            self._eager(batch)
        else:
            self._batch.copy_(batch)
            self.graph.replay()

    def _eager(self, batch: torch.Tensor) -> None:
        self.total += self._learn(batch).detach()

    def capture(self, batch: torch.Tensor) -> None:
        """Record the step for batches of this shape: small networks spend their time launching kernels."""
        # A failed capture can leave CUDA unusable, so look for its usual cause beforehand.
        with self.undone(), _HostWatch() as watch:
            self._loss(batch)
        if watch.found:
            note(f"  The loss waits for the CPU ({watch.found}), so it runs without a CUDA graph.")
            return
        if not torch.equal(self._loss_from_fixed_draws(batch), self._loss_from_fixed_draws(batch)):
            note("  The loss depends on something outside torch, such as a counter, so it runs without a CUDA graph.")
            return

        self._batch, graph, stream = batch.clone(), torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with self.undone():
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                for _ in range(_WARM_UP_STEPS):
                    self._eager(self._batch)
            torch.cuda.current_stream().wait_stream(stream)
            self._optimizer.zero_grad(set_to_none=True)
            self._set_capturable(True)
            with torch.cuda.graph(graph, stream=stream):
                self._eager(self._batch)
        self.graph = graph

    @contextmanager
    def between_epochs(self) -> Iterator[None]:
        """Give up the graph if the code inside changes the loss, since the graph would go on with the old one."""
        before = self._loss_from_fixed_draws(self._batch) if self.graph else None
        yield
        if before is not None and not torch.equal(before, self._loss_from_fixed_draws(self._batch)):
            note("  The loss changes from epoch to epoch, so it goes on without a CUDA graph.")
            self.graph = None
            self._set_capturable(False)

    def _set_capturable(self, capturable: bool) -> None:
        """torch wants this flag during a capture, and warns of it in any other step. Fused Adam computes alike."""
        for group in self._optimizer.param_groups:
            group["capturable"] = capturable

    def _loss_from_fixed_draws(self, batch: torch.Tensor) -> torch.Tensor:
        """A graph replays kernels, and none of the Python around them. Two of these differ if that would matter."""
        with self.undone(), torch.random.fork_rng([batch.device.index]):
            return self._loss(batch).detach()

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Take back the steps made inside. Tensors are restored in place, since a graph holds their addresses."""
        before = {name: tensor.clone() for name, tensor in self._state().items()}
        yield
        for name, tensor in self._state().items():
            if name in before:
                tensor.copy_(before[name])
            else:  # Adam makes its moments in its first step.
                tensor.zero_()

    def _state(self) -> dict[str, torch.Tensor]:
        """Return every tensor that a step changes, by a name that lasts."""
        tensors = {"total": self.total, **self._network.state_dict()}
        for parameter, moments in self._optimizer.state.items():
            for name, moment in moments.items():
                tensors[f"{id(parameter)}.{name}"] = moment
        return tensors


class _HostWatch(TorchDispatchMode):
    """Notes in `found` an operation that moves data between the GPU and the CPU, which a graph cannot hold."""

    found: str | None = None

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if _involves_the_host(func, args, result):
            self.found = self.found or str(func)
        return result


def _involves_the_host(operation: Any, arguments: Any, result: Any) -> bool:
    aten = torch.ops.aten
    if operation is aten.index.Tensor:  # The shape depends on the data only if the index is a mask.
        indices = [index for index in arguments[1] if index is not None]
        return any(index.dtype == torch.bool or index.device != result.device for index in indices)
    if operation in (aten.index_put_.default, aten.index_put.default):
        return any(index is not None and index.dtype == torch.bool for index in arguments[1])
    if operation is aten._to_copy.default:
        return bool(arguments[0].device != result.device)
    if operation is aten.copy_.default:
        return bool(arguments[1].device != result.device)
    if operation is aten.lift_fresh.default:  # A tensor made from Python's numbers.
        return True
    return torch.Tag.data_dependent_output in operation.tags or torch.Tag.dynamic_output_shape in operation.tags
