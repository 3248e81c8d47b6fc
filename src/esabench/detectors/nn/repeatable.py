"""Making torch give one result for one seed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


@contextmanager
def repeatable(device: str, seed: int) -> Iterator[None]:
    """Compute on a device from a seed, and leave the caller's random state and settings as they were."""
    if device == "cpu":
        with torch.random.fork_rng([]), full_precision():
            torch.default_generator.manual_seed(seed)
            yield
        return
    index = torch.device(device).index or 0
    with torch.cuda.device(index), torch.random.fork_rng([index]), _deterministic_kernels(), full_precision():
        reseed(device, seed)
        yield


def reseed(device: str, seed: int) -> None:
    """Seed the CPU and the current GPU. `torch.manual_seed` would reach the caller's other GPUs too."""
    torch.default_generator.manual_seed(seed)
    if device != "cpu":
        torch.cuda.manual_seed(seed)


@contextmanager
def full_precision() -> Iterator[None]:
    """Keep products, convolutions and recurrent layers in float32, even if other code has allowed fewer bits.

    TF32 keeps ten bits, which would set a GPU's alarms apart from a CPU's. torch has an older and a newer way to set
    the precision. Kernels follow the newer, and whatever reads the older raises an error while the two disagree.
    So both are set.
    """
    backends: Any = torch.backends
    cudnn, mkldnn = backends.cudnn, backends.mkldnn
    operations = [backends.cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv, mkldnn.rnn]
    with ExitStack() as settings:
        for operation in operations:
            settings.callback(_restore_precision, operation, operation.fp32_precision)
            operation.fp32_precision = "ieee"
        settings.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("highest")
        try:
            cudnn.allow_tf32  # noqa: B018
        except RuntimeError:  # It disagrees with "ieee", so it is on.
            settings.callback(setattr, cudnn, "allow_tf32", True)
            cudnn.allow_tf32 = False
            cudnn.conv.fp32_precision = cudnn.rnn.fp32_precision = "ieee"  # The line above has reset them.
        yield


def _restore_precision(operation: Any, precision: str) -> None:
    """Let an operation follow `torch.backends.fp32_precision` again, unless it had a precision of its own."""
    operation.fp32_precision = "none"
    if operation.fp32_precision != precision:
        operation.fp32_precision = precision


@contextmanager
def _deterministic_kernels() -> Iterator[None]:
    """An operation that has no deterministic kernel still runs, with torch's warning."""
    was_on = torch.are_deterministic_algorithms_enabled()
    warned_only = torch.is_deterministic_algorithms_warn_only_enabled()
    cudnn: Any = torch.backends.cudnn
    with ExitStack() as settings:
        settings.callback(torch.use_deterministic_algorithms, was_on, warn_only=warned_only)
        torch.use_deterministic_algorithms(True, warn_only=warned_only or not was_on)
        settings.enter_context(_set(cudnn, "deterministic", True))
        settings.enter_context(_set(cudnn, "benchmark", False))
        yield


@contextmanager
def _set(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
