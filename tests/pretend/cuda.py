"""A pretend CUDA device, on which the GPU paths run without a GPU.

Its tensors live on the CPU, with a tag on their storage. As CUDA would, it fails when tensors of two devices meet,
when a device tensor reaches NumPy, when its memory is full, and when a CUDA graph waits for the CPU. It cannot show
what depends on real kernels: their speed, their rounding and their workspaces.
"""

import weakref
from contextlib import ExitStack, contextmanager, nullcontext
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CPU = "cpu"
# These may take a tensor of any device beside their first.
MIXING = {"copy_", "to", "_has_compatible_shallow_copy_type", "__set__", "expand_as", "_parse_to", "module_load"}


def device_of(tensor):
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "pretend_device", CPU)


def tensors_in(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, torch.Tensor)]


def named_device(value):
    if isinstance(value, str | torch.device) and str(value).startswith(("cuda", CPU)):
        return "cuda:0" if str(value) == "cuda" else str(value)
    return None


class PretendCuda(TorchFunctionMode):
    def __init__(self, memory):
        super().__init__()
        self.memory, self.used, self.peak = memory, 0, 0
        self.hidden = 0
        """Bytes that are taken, though the driver reports them as free."""
        self.refusals, self.devices = 0, set()

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name == "__get__":
            return self._attribute(func, args[0])
        if name == "_parse_to":
            return func(*args, **kwargs)
        if name in ("to", "cpu", "cuda"):
            return self._move(name, args[0], args[1:], kwargs)
        if name in ("numpy", "__array__") and device_of(args[0]) != CPU:
            raise TypeError(f"can't convert {device_of(args[0])} device type tensor to numpy")

        device = self._common_device(name, args, kwargs)
        if named_device(kwargs.get("device")):
            device, kwargs["device"] = named_device(kwargs["device"]), CPU
        result = func(*args, **kwargs)
        for tensor in tensors_in(result):
            self._place(tensor, device)
        return result

    def _common_device(self, name, args, kwargs):
        tensors = tensors_in(args, kwargs)
        if not tensors:
            return CPU
        if name in MIXING:
            return device_of(tensors[0])
        if name in ("__getitem__", "__setitem__"):  # An index on the CPU may pick from a tensor on a GPU.
            tensors = [args[0], *(t for t in tensors_in(args[1]) if device_of(t) != CPU), *tensors_in(args[2:])]
        # A scalar on the CPU may meet any device.
        devices = {device_of(tensor) for tensor in tensors if tensor.dim() or device_of(tensor) != CPU}
        if len(devices) > 1:
            raise RuntimeError(f"Expected all tensors to be on the same device, but {name} got {sorted(devices)}")
        return devices.pop() if devices else CPU

    def _attribute(self, getter, tensor):
        name, device = getter.__self__.__name__, device_of(tensor)
        if name == "device":
            return torch.device(device)
        value = getter(tensor)
        if name == "grad" and value is not None:  # Autograd makes it out of our sight.
            self._place(value, device)
        return value

    def _move(self, name, tensor, args, kwargs):
        asked = [named_device(value) for value in (name, *args, kwargs.get("device")) if named_device(value)]
        asked += [device_of(other) for other in tensors_in(args)]
        device = asked[0] if asked else device_of(tensor)
        args = [CPU if named_device(value) else value for value in args]
        if "device" in kwargs:
            kwargs["device"] = CPU
        result = tensor.to(*args, **kwargs) if name == "to" else tensor
        if device != device_of(tensor) and result is tensor:
            result = tensor.clone()
        self._place(result, device)
        return result

    def _place(self, tensor, device):
        storage = tensor.untyped_storage()
        if device == CPU or hasattr(storage, "pretend_device"):
            return
        if self.used + self.hidden + storage.nbytes() > self.memory:
            self.refusals += 1
            raise torch.OutOfMemoryError("CUDA out of memory.")
        storage.pretend_device = device
        self.devices.add(device)
        self.used += storage.nbytes()
        self.peak = max(self.peak, self.used)
        weakref.finalize(storage, self._release, storage.nbytes())

    def _release(self, size):
        self.used -= size


class PretendGraph(TorchDispatchMode):
    """Replays the recorded operations on the very same tensors, and runs none of the Python around them."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if torch.Tag.data_dependent_output in func.tags:
            raise RuntimeError("CUDA error: operation not permitted when stream is capturing")
        result = func(*args, **(kwargs or {}))
        if func.namespace == "aten" and not func.is_view:
            self.operations.append((func, args, kwargs or {}, tensors_in(result), torch.is_grad_enabled()))
        return result

    def replay(self):
        with torch._C.DisableTorchFunction(), torch._C._AutoDispatchBelowADInplaceOrView():
            for func, args, kwargs, outputs, with_gradients in self.operations:
                with torch.set_grad_enabled(with_gradients):
                    for old, new in zip(outputs, tensors_in(func(*args, **kwargs))):
                        if old is not new:
                            old.copy_(new)


@contextmanager
def pretend_cuda(memory=8 * 10**9, count=1):
    """Make torch see `count` cards that share this many bytes, and yield the mode."""
    mode = PretendCuda(memory)
    functions = {
        "is_available": lambda: True,
        "is_initialized": lambda: True,
        "device_count": lambda: count,
        "get_device_name": lambda _: "Pretend GPU",
        "get_device_capability": lambda _: (8, 6),
        "get_device_properties": lambda _: SimpleNamespace(total_memory=memory),
        "mem_get_info": lambda _: (memory - mode.used, memory),
        "memory_reserved": lambda _: mode.used,
        "memory_allocated": lambda _: mode.used,
        "CUDAGraph": PretendGraph,
        "graph": lambda graph, stream: graph,
        "device": lambda _: nullcontext(),
        "stream": lambda _: nullcontext(),
    }
    for name in ("Stream", "current_stream", "synchronize", "empty_cache", "manual_seed"):
        functions[name] = MagicMock()
    fork_rng = torch.random.fork_rng
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **functions))
        # Optimizers ask for the current stream here, which a CUDA build of torch would get from the driver.
        stream = SimpleNamespace(is_capturing=lambda: False)
        stack.enter_context(patch.object(torch.accelerator, "current_stream", lambda device=None: stream))
        stack.enter_context(patch.object(torch.random, "fork_rng", lambda _: fork_rng([])))
        stack.enter_context(patch.dict("esabench.pipeline.resources.devices._faults", clear=True))
        yield stack.enter_context(mode)
