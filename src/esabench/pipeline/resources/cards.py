"""The machine's NVIDIA cards, and the build of torch that each needs."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache

LOCKED_TORCH = "2.13.0"
# Its default build is for CUDA 13, and its only other build for older cards and drivers is for CUDA 12.6.
_LEAST_DRIVER = {"13": 580, "12.6": 525}
_LEAST_CAPABILITY = {"13": 7.5, "12.6": 5.0}
_BLACKWELL = 10.0  # CUDA 12.6 has no kernels from this capability on.
# Installed over another build, pip would leave the libraries of two CUDA versions in the same folders.
_INSTALL = {
    "13": f"`TORCH_BUILD=default scripts/setup` or, in a new environment, `pip install torch=={LOCKED_TORCH}`",
    "12.6": (
        "`TORCH_BUILD=cu126 scripts/setup` or, in a new environment, "
        f"`pip install torch=={LOCKED_TORCH}+cu126 --extra-index-url https://download.pytorch.org/whl/cu126`"
    ),
}


@dataclass(frozen=True)
class Card:
    name: str
    driver: str
    capability: float | None
    """None if the driver is too old to say."""

    def __str__(self) -> str:
        return f"{self.name} (driver {self.driver}, compute capability {self.capability or 'unknown'})"


@cache
def installed_cards() -> list[Card]:
    """Return the cards that nvidia-smi lists, whether torch can use them or not."""
    rows = _ask_driver("name,driver_version,compute_cap") or _ask_driver("name,driver_version")
    cards = []
    for name, driver, *rest in rows:
        is_known = rest and re.fullmatch(r"\d+\.\d+", rest[0])
        cards.append(Card(name, driver, float(rest[0]) if is_known else None))
    return cards


def _ask_driver(fields: str) -> list[list[str]]:
    command = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return [line.split(", ") for line in answer.splitlines() if ", " in line]


def cards_are_hidden() -> bool:
    """Return whether the user, or Slurm, has given this process no card."""
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles")


def remedy(card: Card, torch_cuda: str | None) -> str | None:
    """Return what to install so that torch can use a card, or None if the build for `torch_cuda` should do."""
    driver, capability = int(card.driver.partition(".")[0]), card.capability or _LEAST_CAPABILITY["13"]
    if capability < _LEAST_CAPABILITY["12.6"]:
        return "no torch that esabench supports can use it; set device=cpu"
    suits_default = capability >= _LEAST_CAPABILITY["13"] and driver >= _LEAST_DRIVER["13"]
    build = "13" if suits_default or capability >= _BLACKWELL else "12.6"

    steps = []
    if driver < _LEAST_DRIVER[build]:
        steps.append(f"update the driver to {_LEAST_DRIVER[build]} or newer")
    if not _serves(torch_cuda, capability, max(driver, _LEAST_DRIVER[build])):
        steps.append(f"install the build for CUDA {build}: {_INSTALL[build]}")
    return ", and ".join(steps) or None


def _serves(torch_cuda: str | None, capability: float, driver: int) -> bool:
    """Return whether a torch built for this CUDA has kernels for a card, and runs on its driver."""
    if torch_cuda is None:
        return False
    if torch_cuda == "12.6":
        return capability < _BLACKWELL
    return capability >= _LEAST_CAPABILITY["13"] and (torch_cuda.startswith("12.") or driver >= _LEAST_DRIVER["13"])
