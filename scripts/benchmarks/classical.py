"""The classical detectors against pyod."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN

from esabench import Standardizer
from esabench.detectors.hbos import Hbos
from esabench.detectors.iforest import IsolationForest
from esabench.detectors.knn import Knn
from scripts.benchmarks.inputs import LIGHTWEIGHT, TARGETS, rows, telemetry
from scripts.benchmarks.timing import Options, faster, seconds


def run(options: Options) -> None:
    values = rows(options, LIGHTWEIGHT, 1_000_000)
    windows = sliding_window_view(values, 17, axis=0).reshape(-1, 17 * 6)
    _scoring("iForest", IsolationForest(device=options.device), values, IForest(100, random_state=42), values, 6)
    ours = IsolationForest(200, 17, device=options.device)
    _scoring("windowed iForest", ours, values, IForest(200, random_state=42), windows, 6)
    _scoring("HBOS", Hbos(device=options.device), values, HBOS(n_bins=50), values, 8)
    _knn(options, LIGHTWEIGHT, 2.5)
    _knn(options, TARGETS, 1)


def _scoring(
    name: str, ours: Hbos | IsolationForest, values: np.ndarray, pyod: HBOS, matrix: np.ndarray, target: float
) -> None:
    ours.fit(telemetry(values[:50_000]))
    pyod.fit(matrix[:50_000])
    test = telemetry(values)
    mine, theirs = seconds(lambda: ours.score(test), lambda: pyod.decision_function(matrix), repeats=2)
    faster(f"{name} scoring, 1 million rows", mine, "pyod", theirs, target)


def _knn(options: Options, names: list[str], target: float) -> None:
    train, test = map(telemetry, np.array_split(rows(options, names), 2))
    standardizer = Standardizer(binary=False).fit(train)

    def ours() -> None:
        model = Knn(device=options.device)
        model.fit(train)
        model.training_scores(), model.score(test)

    mine, theirs = seconds(
        ours,
        lambda: KNN().fit(standardizer.transform(train)).decision_function(standardizer.transform(test)),
        repeats=2,
    )
    kind = "real" if options.real else "simulated"
    faster(
        f"KNN fit and score, {len(train) + len(test):,} {kind} rows, {len(names)} channels",
        mine,
        "pyod",
        theirs,
        target,
    )
