"""The whole flow against the official code's grids, flags and metrics."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.data.alarms import Alarms
from tests.helpers import CLASSICAL, CONFORMANCE, agree, expected, mini

pytestmark = pytest.mark.parametrize("name", ["mini1", "mini2"])


def test_grids(name):
    from esabench.config.composing import Configs
    from esabench.config.overrides import as_typed
    from esabench.pipeline.dataset import Dataset

    data = Dataset(Configs().resolve("run", [*map(as_typed, mini(name))]))
    for part, ours in (("train", data.train), ("test", data.test)):
        official = pd.read_parquet(CONFORMANCE / name / f"grid_{part}.parquet")
        np.testing.assert_array_equal(ours.times, official["timestamp"])
        assert sorted(ours.columns) == [c for c in official if not c.startswith(("is_", "timestamp"))]
        for column in ours.columns:
            first = 0
            if part == "test" and column in data.channels:
                times = data.mission.reader.channel(column).times
                first = ours.grid.row_from(times[times > ours.grid.start][0])
            codes = ours.codes(column) if part == "train" else data.test_codes(column)
            np.testing.assert_array_equal(ours.column(column)[first:], official[column][first:], column)
            np.testing.assert_array_equal(codes[first:], official[f"is_anomaly_{column}"][first:], column)


def test_flags_and_metrics(name, cli):
    _, test = esabench.load(*mini(name))
    official = np.load(CONFORMANCE / name / "alarms.npz")
    for detector in CLASSICAL:
        assert cli("run", *mini(name), f"detector={detector}").code == 0
        alarms = Alarms.load(next(Path("results").glob(f"*/*/*/{detector}-*/alarms.parquet")))
        channels = test.targets if detector.startswith("global") else [None]
        flags = np.stack([Alarms({None: alarms.on(c)}).rows(test.grid).to_flags(len(test)) for c in channels], 1)
        assert (flags != official[detector])[64:].any(axis=1).sum() <= 2, detector

        stored = official[detector] if detector.startswith("global") else official[detector][:, 0]
        Alarms.from_flags(stored, test.grid, test.targets).save(Path("official.parquet"))
        for events, wanted in expected(name)["metrics"][detector].items():
            tables = CONFORMANCE / name / "mission"
            assert agree(
                esabench.score("official.parquet", tables, test.times[0], test.times[-1], events=events), wanted
            )
