"""One training step, captured as a CUDA graph where that is possible."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from esabench.console import note
from esabench.errors import first_line, is_out_of_memory

Loss = Callable[[torch.Tensor], torch.Tensor]


class Step:
    """Forward, backward and update. Losses add up in `total` on the device, so no step waits for it."""

    def __init__(self, network: torch.nn.Module, loss: Loss, optimizer: torch.optim.Optimizer, device: str) -> None:
        self._network, self._loss, self._optimizer = network, loss, optimizer
        self.total = torch.zeros((), device=device)
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, batch: torch.Tensor) -> None:
        if self.graph is None:
            self._eager(batch)
        else:
            self._batch.copy_(batch)
            self.graph.replay()

    def _eager(self, batch: torch.Tensor) -> None:
        self._optimizer.zero_grad(set_to_none=True)
        loss = self._loss(batch)
        loss.backward()
        self._optimizer.step()
        self.total += loss.detach()

    def capture(self, batch: torch.Tensor) -> None:
        """Record the step for batches of this shape: small networks spend their time launching kernels."""
        self._batch, graph, stream = batch.clone(), torch.cuda.CUDAGraph(), torch.cuda.Stream()
        with self.undone():
            stream.wait_stream(torch.cuda.current_stream())
            try:
                with torch.cuda.stream(stream):
                    self._eager(self._batch)
                    # A failed capture can leave CUDA unusable, so look for its usual cause beforehand.
                    torch.cuda.set_sync_debug_mode("error")
                    self._eager(self._batch)
                    self._eager(self._batch)
            except RuntimeError as error:
                if is_out_of_memory(error) or "synchroniz" not in str(error):
                    raise
                note(f"  The step waits for the GPU ({first_line(error)}), so it runs without a CUDA graph.")
                return
            finally:
                torch.cuda.set_sync_debug_mode("default")
                torch.cuda.current_stream().wait_stream(stream)
            self._optimizer.zero_grad(set_to_none=True)
            with torch.cuda.graph(graph, stream=stream):
                self._eager(self._batch)
        self.graph = graph

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Take back the steps made inside. Tensors are restored in place, since a graph holds their addresses."""

        def tensors() -> dict[str, torch.Tensor]:
            moments = {f"{id(p)}.{name}": t for p, state in self._optimizer.state.items() for name, t in state.items()}
            return {"total": self.total, **self._network.state_dict(), **moments}

        before = {key: tensor.clone() for key, tensor in tensors().items()}
        try:
            yield
        finally:
            for key, tensor in tensors().items():
                tensor.copy_(before.get(key, torch.zeros_like(tensor)))
