"""The memory and time that it takes to bring one wide CSV onto the grid."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import esabench
from scripts.benchmarks.timing import Options, print_header, print_row

_ROWS, _CHANNELS = 400_000, 50
_TARGET = 3


def run(options: Options) -> None:
    print_header("wide CSV", "file", "time", "peak memory added", "ratio", "target", "met")
    for decimals in (4, 12):
        with TemporaryDirectory() as scratch:
            warm_up, mission = Path(scratch, "warm_up"), Path(scratch, "mission")
            # A process inherits its parent's peak, so the files are written elsewhere too.
            with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
                pool.submit(_write, warm_up, 1000, decimals).result()
                size = pool.submit(_write, mission, _ROWS, decimals).result()
                added, seconds = pool.submit(_measure, warm_up, mission).result()
        print_row(
            f"{_ROWS:,} rows x {_CHANNELS} channels, {decimals} decimals",
            f"{size / 1e6:.0f} MB",
            f"{seconds:.1f} s",
            f"{added / 1e6:.0f} MB",
            f"{added / size:.1f} x the file",
            f"at most {_TARGET} x",
            "yes" if added <= _TARGET * size else "NO",
        )


def _write(folder: Path, rows: int, decimals: int) -> int:
    """Write a mission, and return the size of its telemetry."""
    folder.mkdir()
    names = [f"channel_{number}" for number in range(_CHANNELS)]
    pd.DataFrame({"Channel": names, "Target": "YES"}).to_csv(folder / "channels.csv", index=False)
    (folder / "labels.csv").write_text("ID,Channel,StartTime,EndTime\n")
    values = np.random.default_rng(0).normal(size=(_CHANNELS, rows)).round(decimals)
    times = pd.date_range("2020-01-01", periods=rows, freq="1s", unit="s")
    pa.csv.write_csv(pa.table([times, *values], names=["timestamp", *names]), folder / "telemetry.csv")
    return (folder / "telemetry.csv").stat().st_size


def _measure(warm_up: Path, mission: Path) -> tuple[int, float]:
    """Return the bytes by which loading a mission raises this process's peak, and the seconds that it takes."""

    def load(folder: Path) -> int:
        keys = [f"mission.path={folder}", f"paths.data={folder}-data", "mission.test_start=2020-01-01T00:10"]
        esabench.load("mission=custom", "mission.period=1s", *keys)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    before = load(warm_up)
    began = time.perf_counter()
    return load(mission) - before, time.perf_counter() - began
