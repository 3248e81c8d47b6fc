"""Simulated missions of the size of Mission1 and Mission2."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from esabench.data.simulation.blueprint import Blueprint
from esabench.data.simulation.replica import replicate
from esabench.data.simulation.writer import write_mission

_MISSION2_START, _MISSION2_END = pd.Timestamp("2000-01-01"), pd.Timestamp("2003-07-01")
_MISSION2_EVENTS = 720  # Half of them fall in the test set, which has about 362.
_MISSION2_SAMPLES = 7_750_000  # A channel's. Its 100 channels then hold as many as Mission1's.


def write_replica(mission: str, real: Path, out: Path) -> None:
    if mission == "mission1":
        monotonic = [f"channel_{number}" for number in range(4, 12)]
        blueprint = replicate(real / "mission1-tables", 0, 1, monotonic)
    else:
        blueprint = _mission2(real / "mission2_channels.csv")
    write_mission(blueprint, out)


def _mission2(channel_table: Path) -> Blueprint:
    """Only the channel table is Mission2's own. The events are drawn at random."""
    channels, rng = pd.read_csv(channel_table), np.random.default_rng(0)
    targets = channels["Channel"][channels["Target"] == "YES"]
    labels = []
    for event in range(_MISSION2_EVENTS):
        start = _MISSION2_START + (_MISSION2_END - _MISSION2_START) * rng.uniform(0.001, 0.999)
        end = start + pd.Timedelta(minutes=rng.integers(1, 30))
        labels += [(f"id_{event}", name, start, end) for name in rng.choice(targets, 12, replace=False)]
    tables = {
        "labels.csv": pd.DataFrame(labels, columns=["ID", "Channel", "StartTime", "EndTime"]),
        "sample_counts.csv": pd.DataFrame({"Channel": channels["Channel"], "n_samples": _MISSION2_SAMPLES}),
        "telecommands.csv": pd.DataFrame({"Telecommand": [f"telecommand_{n}" for n in range(4)], "Priority": 3}),
    }
    with TemporaryDirectory() as folder:
        shutil.copy(channel_table, Path(folder, "channels.csv"))
        for name, table in tables.items():
            table.to_csv(Path(folder, name), index=False)
        blueprint = replicate(Path(folder), 0, 1, [f"channel_{number}" for number in range(29, 47)])
    return replace(blueprint, end=_MISSION2_END.value)
