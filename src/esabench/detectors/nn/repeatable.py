"""Making torch give one result for one seed."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch


@contextmanager
def repeatable(device: str, seed: int) -> Iterator[None]:
    """Compute on a device from a seed, and leave the caller's random state and settings as they were."""
    if device == "cpu":
        with torch.random.fork_rng([]):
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
    """Keep matrix products in float32, even if other code in this process has allowed fewer bits."""
    matmul = torch.backends.cuda.matmul
    try:
        before = torch.get_float32_matmul_precision()
    except RuntimeError:  # torch has two ways to set this, and refuses the older once the newer has been used.
        with _set(matmul, "fp32_precision", "ieee"):
            yield
        return
    if before != "highest":
        torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        if before != "highest":
            torch.set_float32_matmul_precision(before)


@contextmanager
def _deterministic_kernels() -> Iterator[None]:
    """An operation that has no deterministic kernel still runs, with torch's warning."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only in a fixed workspace.
    was_on = torch.are_deterministic_algorithms_enabled()
    warned_only = torch.is_deterministic_algorithms_warn_only_enabled()
    cudnn: Any = torch.backends.cudnn
    with ExitStack() as settings:
        settings.callback(torch.use_deterministic_algorithms, was_on, warn_only=warned_only)
        torch.use_deterministic_algorithms(True, warn_only=warned_only or not was_on)
        settings.enter_context(_set(cudnn, "deterministic", True))
        settings.enter_context(_set(cudnn, "benchmark", False))
        # TF32 keeps ten bits, which would set a GPU's alarms apart from a CPU's.
        try:
            settings.enter_context(_set(cudnn, "allow_tf32", False))
        except RuntimeError:  # As in full_precision.
            settings.enter_context(_set(cudnn.conv, "fp32_precision", "ieee"))
            settings.enter_context(_set(cudnn.rnn, "fp32_precision", "ieee"))
        yield


@contextmanager
def _set(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
