"""What the measurements run on."""

from pathlib import Path

import numpy as np
import pandas as pd

from esabench import Telemetry
from esabench.data.mission.archive import open_source
from esabench.data.mission.catalog import Catalog, read_catalog
from esabench.data.resample import Grid
from scripts.benchmarks.timing import Options

TEST_GRID = Grid(pd.Timestamp("2007-01-01").value, 30 * 10**9, 7_364_161)
LIGHTWEIGHT = [f"channel_{n}" for n in range(41, 47)]
TARGETS = [f"channel_{n}" for n in [*range(12, 53), *range(57, 67), *range(70, 77)]]
DECEMBER = ["mission.period=30s", "mission.test_start=2013-12-20"]
STREAM = ["mission.period=60s", "mission.test_start=2018-01-01"]
OFFICIAL = ["mission.causal=false", "edge_events=drop"]


def custom_mission(folder: Path, keys: list[str]) -> list[str]:
    return ["mission=custom", f"mission.path={folder}", *keys]


def catalog(options: Options) -> Catalog:
    """Mission1's tables, or as many simulated events and rows over its test span."""
    if options.real:
        return read_catalog(open_source(options.real / "mission1-tables"))
    rng, rows = np.random.default_rng(0), []
    for event, start in enumerate(TEST_GRID.times(rng.integers(TEST_GRID.rows - 9000, size=91))):
        rows += [
            (f"id_{event}", name, start, start + rng.integers(10**14), 1) for name in rng.choice(TARGETS, 20, False)
        ]
    labels = pd.DataFrame(rows, columns=["event", "channel", "start", "end", "code"])
    channels = pd.DataFrame({"subsystem": np.arange(58) % 4, "target": True}, TARGETS)
    return Catalog(channels, {}, pd.DataFrame({"Category": "Anomaly"}, labels["event"].unique()), labels)


def rows(options: Options, names: list[str], count: int | None = None) -> np.ndarray:
    """The given rows, repeated up to `count`, or quantized and correlated simulated ones."""
    if options.real:
        values = pd.read_parquet(options.real / "mission1-december-2013/telemetry.parquet", columns=names).to_numpy(
            np.float32
        )
        return np.resize(values, (count or len(values), len(names)))
    rng, count = np.random.default_rng(0), count or 73_641
    orbit = np.sin(np.arange(count)[:, None] / 32 + rng.uniform(0, 1, len(names)))
    return (np.round(6 * orbit + 2 * rng.normal(size=orbit.shape)) / 1000 + 0.8).astype(np.float32)


def telemetry(values: np.ndarray) -> Telemetry:
    columns = {f"c{i}": column.copy() for i, column in enumerate(values.T)}
    codes = dict.fromkeys(columns, np.zeros(len(values), np.uint8))
    return Telemetry(Grid(0, 30 * 10**9, len(values)), columns, list(columns), codes=codes)
