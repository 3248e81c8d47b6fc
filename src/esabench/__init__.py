"""esabench: a fast harness for ESA-ADB, the benchmark for anomaly detection in satellite telemetry."""

import importlib
import os
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from esabench import thresholds
    from esabench.api import check, leaderboard, load, open_run, results, run, score, score_samples, studies
    from esabench.data.collections.series import Series
    from esabench.data.standardize import Standardizer
    from esabench.data.telemetry import Telemetry
    from esabench.detectors.network import Network
    from esabench.errors import EsabenchError
    from esabench.protocols import Evidence, Metric, Model, Reader, Threshold
    from esabench.report.comparing import compare
    from esabench.workbench.monitor import Monitor
    from esabench.workbench.run import Run

__all__ = [
    "EsabenchError",
    "Evidence",
    "Metric",
    "Model",
    "Monitor",
    "Network",
    "Reader",
    "Run",
    "Series",
    "Standardizer",
    "Telemetry",
    "Threshold",
    "check",
    "compare",
    "leaderboard",
    "load",
    "open_run",
    "results",
    "run",
    "score",
    "score_samples",
    "studies",
    "thresholds",
]

# cuBLAS repeats its results only in a fixed workspace, and torch reads this once, at a process's first product.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
IMPORTED_AT = time.time()
"""A file of esabench that changes after this is not the code that this process runs."""

# Names are imported on first use, which keeps `import esabench` and `esabench --help` instant.
HOMES = {
    "EsabenchError": "errors",
    "Evidence": "protocols",
    "Metric": "protocols",
    "Model": "protocols",
    "Threshold": "protocols",
    "Reader": "protocols",
    "compare": "report.comparing",
    "Monitor": "workbench.monitor",
    "Run": "workbench.run",
    "Series": "data.collections.series",
    "Network": "detectors.network",
    "Standardizer": "data.standardize",
    "Telemetry": "data.telemetry",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'esabench' has no attribute '{name}'")
    if name == "thresholds":
        return importlib.import_module("esabench.thresholds")
    return getattr(importlib.import_module(f"esabench.{HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
