"""Choosing where a job computes."""

import itertools
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import Timeout

from esabench.errors import require
from esabench.pipeline.store import Store, lock_for


def gpu_count() -> int:
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def require_device(device: str) -> None:
    if device.startswith("cuda"):
        found = gpu_count()
        require(
            int(device.partition(":")[2] or 0) < found,
            f"device={device} was asked for, but torch sees {found} CUDA devices; "
            "use device=cpu or auto, or install a CUDA build of torch.",
        )


@contextmanager
def claim(device: str, store: Store) -> Iterator[str]:
    """The device for one job. `auto` is the GPU that the fewest other jobs hold, or else the CPU."""
    require_device(device)
    if device != "auto" or not (gpus := gpu_count()):
        yield {"auto": "cpu", "cuda": "cuda:0"}.get(device, device)
        return
    for seat in itertools.count():
        lock = lock_for(store.path("devices", f"{socket.gethostname()}-{seat}"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            continue
        try:
            yield f"cuda:{seat % gpus}"
            return
        finally:
            lock.release()
