"""From an archive to the cached grid."""

import os
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd

import esabench
from esabench.data.simulation.blueprint import Blueprint, ChannelPlan
from esabench.data.simulation.writer import write_mission
from scripts.benchmarks.inputs import LIGHTWEIGHT, catalog
from scripts.benchmarks.timing import Options, seconds, within


def run(options: Options) -> None:
    names = LIGHTWEIGHT[:4]
    labels = catalog(options).labels.query("channel in @names")
    tables = {
        "channels.csv": pd.DataFrame({"Channel": names, "Target": "YES"}),
        "labels.csv": pd.DataFrame(
            {"ID": labels["event"], "Channel": labels["channel"]}
            | {"StartTime": pd.to_datetime(labels["start"]), "EndTime": pd.to_datetime(labels["end"])}
        ),
    }
    channels = [ChannelPlan(name, "continuous", 1, 15_000_000) for name in names]
    span = pd.Timestamp("2000-01-01").value, pd.Timestamp("2014-01-01").value
    with TemporaryDirectory() as scratch:
        archive, data = Path(scratch, "mission.zip"), Path(scratch, "data")
        files = {name: table.to_csv(index=False).encode() for name, table in tables.items()}
        write_mission(Blueprint(0, *span, channels, files, {}, {}), archive)
        zipfile.ZipFile(archive).extractall(scratch)

        def ours() -> None:
            shutil.rmtree(data, ignore_errors=True)
            keys = [f"mission.path={archive}", f"paths.data={data}", "mission.monotonic=[]", "channels=full"]
            esabench.load("mission=mission1", *keys)

        def on_one_thread() -> None:
            with patch.dict(os.environ, OMP_NUM_THREADS="1"):
                ours()

        def baseline() -> None:
            for name in names:
                pd.read_pickle(Path(scratch, "mission", "channels", f"{name}.zip"))

        threaded, single, theirs = seconds(ours, on_one_thread, baseline)
    within("archive to cached grid, 4 channels of 15 million samples", threaded, "`read_pickle`", theirs, 1.5)
    within("the same on one thread", single, "`read_pickle`", theirs, 1.5)
