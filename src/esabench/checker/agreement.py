"""Whether a GPU gives the CPU's scores."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from esabench.checker.pace import made_up
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.knn import Knn
from esabench.detectors.network import Network
from esabench.detectors.telemanom import Telemanom

TOLERANCE = 1e-3


def _of_network(kind: Callable[..., Network], device: str) -> float:
    """Train for a few steps on the GPU, and return how far the two devices differ with those weights."""
    on_gpu, on_cpu = kind(max_epochs=1, max_steps=3, device=device), kind()
    train, test = made_up(2000, 3, 4), made_up(500, 3, 4)
    on_gpu.fit(train)
    with TemporaryDirectory() as folder:
        on_gpu.save(Path(folder))
        on_cpu.load(Path(folder))
    return _difference(on_gpu.score(test), on_cpu.score(test))


def _of_knn(device: str) -> float:
    on_gpu, on_cpu, train = Knn(device=device), Knn(), made_up(3000, 20, 20)
    on_gpu.fit(train)
    on_cpu.fit(train)
    return _difference(on_gpu.training_scores(), on_cpu.training_scores())


def _difference(ours: np.ndarray, reference: np.ndarray) -> float:
    """Return the largest difference, as a share of the largest score. It is NaN if a score is missing."""
    scored = ~np.isnan(reference)
    return float(np.abs(ours - reference)[scored].max() / reference[scored].max())


DIFFERENCES: dict[str, Callable[[str], float]] = {
    "Telemanom": partial(_of_network, Telemanom),
    "DC-VAE": partial(_of_network, DcVae),
    "KNN": _of_knn,
}
"""For each model, a function that returns how far a device's scores lie from the CPU's."""
