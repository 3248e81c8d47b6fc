"""A monitor of `recommended` on Mission1's 58 targets: what an hour of rows costs after a week, and later."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import esabench
from esabench.console import quiet, size
from esabench.files import size_of
from scripts.benchmarks.inputs import TARGETS, rows
from scripts.benchmarks.timing import Options, print_header, print_row

_HOUR, _DAY = 120, 2880
_AGES = {"a week": 7, "four weeks": 28, "a year": 365}
_UPDATES = 200
_TARGET_MS = 50


def run(options: Options) -> None:
    values = rows(options, TARGETS)
    with TemporaryDirectory() as scratch, quiet():
        measure(age(values, Path(scratch)), values, Path(scratch))


def age(values: np.ndarray, folder: Path) -> esabench.Run:
    """Fit the detector, and save the state of its monitor at each age. The monitor gets there a week at a time."""
    _frame(values, -40 * _DAY, -36 * _DAY).assign(anomaly=0).to_parquet(folder / "mission.parquet")
    paths = [f"mission.path={folder}/mission.parquet", f"paths.data={folder}", f"paths.results={folder}/results"]
    kept = esabench.run("recommended", *paths, "mission.test_start=2013-11-25", "keep_model=true", "device=cpu")
    monitor, day = kept.monitor(), 0
    for name, days in _AGES.items():
        for first in range(day, days, 7):
            monitor.update(_frame(values, first * _DAY, min(first + 7, days) * _DAY))
        monitor.save(folder / name)
        day = days
    return kept


def measure(kept: esabench.Run, values: np.ndarray, folder: Path) -> None:
    """The monitors take turns, so that a busy spell hits all alike. The first update is a warm-up."""
    monitors = {name: kept.monitor(folder / name) for name in _AGES}
    times: dict[str, list[float]] = {name: [] for name in _AGES}

    def hour(name: str, number: int) -> pd.DataFrame:
        first = _AGES[name] * _DAY + number * _HOUR
        return _frame(values, first, first + _HOUR)

    for number in range(_UPDATES + 1):
        for name, monitor in monitors.items():
            frame, began = hour(name, number), time.perf_counter()
            monitor.update(frame)
            times[name].append(1000 * (time.perf_counter() - began))

    print_header("after", "median", "99th percentile", "target", "met", "allocated by an update", "saved state")
    for name, monitor in monitors.items():
        frame = hour(name, _UPDATES + 1)
        tracemalloc.start()
        monitor.update(frame)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        median, worst = np.percentile(times[name][1:], [50, 99])
        speed = f"{median:.0f} ms", f"{worst:.0f} ms", f"{_TARGET_MS} ms", "yes" if worst <= _TARGET_MS else "NO"
        print_row(name, *speed, size(peak), size(size_of(folder / name)))


def _frame(values: np.ndarray, first: int, stop: int) -> pd.DataFrame:
    """Return some rows of the values, which repeat for ever. Row 0 is at the start of 2014."""
    numbers = np.arange(first, stop)
    times = pd.DatetimeIndex(pd.Timestamp("2014-01-01") + pd.to_timedelta(30 * numbers, unit="s"), name="timestamp")
    return pd.DataFrame(values[numbers % len(values)], times, TARGETS)
