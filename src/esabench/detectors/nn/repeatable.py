"""Making torch give one result for one seed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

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
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


@contextmanager
def _deterministic_kernels() -> Iterator[None]:
    """An operation that has no deterministic kernel still runs, with torch's warning."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats itself only in a fixed workspace.
    was_on = torch.are_deterministic_algorithms_enabled()
    warned_only = torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=warned_only or not was_on)
    try:
        # TF32 keeps ten bits, which would set a GPU's alarms apart from a CPU's.
        with torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False):
            yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=warned_only)
