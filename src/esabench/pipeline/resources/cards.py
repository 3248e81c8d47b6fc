"""The machine's NVIDIA cards, as their driver reports them, and which torch each needs."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cache

# The least driver and compute capability for torch's builds, by their major version of CUDA.
_NEEDS = {13: (580, 7.5), 12: (525, 5.0)}
# Releases whose default build is for CUDA 12. The first serves capabilities 5.0 to 9.0, and the second 7.0 and up.
_TORCH_FOR_OLD_CARDS, _TORCH_FOR_OLD_DRIVERS = "2.7.1", "2.9.1"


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
    """Return what to install for a card that a torch built for this CUDA cannot use. None if that should work."""
    driver = int(card.driver.partition(".")[0])
    if card.capability is not None and card.capability < _NEEDS[12][1]:
        return "no torch that esabench supports can use it; set device=cpu"
    if driver < _NEEDS[12][0]:
        return f"update the driver to {_NEEDS[12][0]} or newer, and run: pip install torch=={_TORCH_FOR_OLD_CARDS}"

    capability = card.capability or _NEEDS[13][1]
    is_old_card, is_old_driver = capability < _NEEDS[13][1], driver < _NEEDS[13][0]
    is_for_cuda_12 = torch_cuda is not None and torch_cuda.startswith("12.")
    if is_old_card and torch_cuda not in ("12.4", "12.6"):
        return f"install a build for older cards: pip install torch=={_TORCH_FOR_OLD_CARDS}"
    if is_old_driver and not is_for_cuda_12:
        return f"install a build for CUDA 12: pip install torch=={_TORCH_FOR_OLD_DRIVERS}, or update the driver to 580"
    if torch_cuda is None or (torch_cuda in ("12.4", "12.6") and capability >= 10):
        newest = _TORCH_FOR_OLD_DRIVERS if is_old_driver else "2.13.0"
        return f"install a build that has its kernels: pip install --force-reinstall torch=={newest}"
    return None
