"""esabench: a fast harness for ESA-ADB, the benchmark for anomaly detection in satellite telemetry."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from esabench import thresholds
    from esabench.api import check, load, results, run, score, score_samples
    from esabench.data.standardize import Standardizer
    from esabench.data.telemetry import Telemetry
    from esabench.detectors.network import Network
    from esabench.errors import EsabenchError

__all__ = [
    "EsabenchError",
    "Network",
    "Standardizer",
    "Telemetry",
    "check",
    "load",
    "results",
    "run",
    "score",
    "score_samples",
    "thresholds",
]

# Names are imported on first use, which keeps `import esabench` and `esabench --help` instant.
_HOMES = {
    "EsabenchError": "errors",
    "Network": "detectors.network",
    "Standardizer": "data.standardize",
    "Telemetry": "data.telemetry",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'esabench' has no attribute '{name}'")
    if name == "thresholds":
        return importlib.import_module("esabench.thresholds")
    return getattr(importlib.import_module(f"esabench.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
