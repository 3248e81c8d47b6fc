"""Choosing the device for a job, and testing a GPU before it is used."""

import gc
import itertools
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import Timeout

from esabench.console import warn
from esabench.errors import EsabenchError, first_line, is_gpu_full
from esabench.locks import lock_for
from esabench.pipeline.resources.cards import Card, cards_are_hidden, installed_cards, remedy

_IS_FULL = "is full; see what holds it with nvidia-smi"

# What this process has found out: by device, the line that says why it cannot be used, or None.
_faults: dict[str, str | None] = {}


def gpu_count() -> int:
    import torch

    # With too old a driver, torch warns in a paragraph. `why_no_gpu` says the same in a line, with the remedy.
    with warnings.catch_warnings(record=True):
        return torch.cuda.device_count() if torch.cuda.is_available() else 0


def why_no_gpu() -> str | None:
    """Return why torch does not see the machine's card, or None if the machine has no card."""
    if cards_are_hidden() or not installed_cards():
        return None
    return _cannot_use(installed_cards()[0], "check CUDA_VISIBLE_DEVICES, or restart after a driver update")


def _cannot_use(card: Card, usual_advice: str) -> str:
    import torch

    build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU"
    advice = remedy(card, torch.version.cuda) or usual_advice
    return f"torch {torch.__version__}, built for {build}, cannot use the {card}; {advice}"


def fault_of(device: str) -> str | None:
    """Return why a GPU that torch sees cannot be used, or None if it has just computed correctly."""
    if device not in _faults:
        with warnings.catch_warnings(record=True) as caught:
            _faults[device] = _try_out(device)
        if _faults[device] is None:  # Otherwise they are torch's paragraphs on that same fault.
            for warning in caught:
                warnings.warn(warning.message, stacklevel=1)
    return _faults[device]


def _try_out(device: str) -> str | None:
    import torch

    try:
        ones = torch.ones(8, 8, device=device)
        if (ones @ ones).sum().item() == 512:
            return None
        return f"{device} computes a wrong sum; check the card and its driver"
    except RuntimeError as error:
        if is_gpu_full(error):
            return f"{device} {_IS_FULL}"
        driver = installed_cards()[0].driver if installed_cards() else "580"
        major, minor = torch.cuda.get_device_capability(device)
        card = Card(torch.cuda.get_device_name(device), driver, float(f"{major}.{minor}"))
        return _cannot_use(card, f"it said: {first_line(error)}")


def require_device(device: str) -> None:
    """Refuse a GPU that torch does not see. This starts no CUDA context, so it takes none of the card's memory."""
    if not device.startswith("cuda"):
        return
    found = gpu_count()
    if int(device.partition(":")[2] or 0) < found:
        return
    cause = why_no_gpu() if found == 0 else None
    cause = cause or (
        f"torch sees {found} CUDA devices on {socket.gethostname()}; use device=cpu or auto "
        "or, on Slurm, ask for one with hydra.launcher.gpus_per_node=1"
    )
    raise EsabenchError(f"device={device} was asked for, but {cause}.")


@contextmanager
def claim(device: str, seats: Path | None = None) -> Iterator[str]:
    """Yield the device for one job, and free its memory afterwards.

    `auto` is the working GPU that the fewest other jobs hold, going by the locks in the folder `seats`; or else the
    CPU, with a warning if the machine has a card.
    """
    for gpu in [gpu for gpu, fault in _faults.items() if fault and fault.endswith(_IS_FULL)]:
        del _faults[gpu]  # It may have been freed since.
    try:
        with _least_busy(seats) if device == "auto" else nullcontext(_checked(device)) as chosen:
            yield chosen
    finally:
        free_memory()


def _checked(device: str) -> str:
    if device == "cpu":
        return device
    require_device(device)
    chosen = "cuda:0" if device == "cuda" else device
    fault = fault_of(chosen)
    if fault:
        raise EsabenchError(f"device={device} was asked for, but {fault}.")
    return chosen


@contextmanager
def _least_busy(seats: Path | None) -> Iterator[str]:
    """Yield the GPU of the first free seat. A seat is a lock file, and the seats go round the GPUs in turn."""
    gpus = [f"cuda:{index}" for index in range(gpu_count())]
    for seat in itertools.count():
        if all(_faults.get(gpu) for gpu in gpus):
            break
        gpu = gpus[seat % len(gpus)]
        try:
            held = lock_for(seats / f"{socket.gethostname()}-{seat}").acquire(timeout=0) if seats else nullcontext()
        except Timeout:
            continue
        with held:
            if fault_of(gpu) is None:
                for other in filter(_faults.get, gpus):
                    warn(f"{other} is left out: {_faults[other]}.")
                yield gpu
                return
    cause = _faults[gpus[0]] if gpus else why_no_gpu()
    if cause:
        warn(f"Running on the CPU, because {cause}.")
    yield "cpu"


def free_memory() -> bool:
    """Give back the GPU memory that no tensor uses. Return whether CUDA is still fit for another job."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return True
    gc.collect()
    try:
        for device, fault in _faults.items():
            if fault is None:
                torch.cuda.synchronize(device)  # An error that a plug-in has swallowed shows here.
        torch.cuda.empty_cache()
    except RuntimeError:
        return False
    return not any(_faults.values())
