"""The whole flow against the official code's grids, flags and metrics."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.data.alarms import Alarms
from tests.helpers import CLASSICAL, CONFORMANCE, agree, expected, mini, stored

pytestmark = pytest.mark.parametrize("name", ["mini1", "mini2"])

FIRST_ROWS = 64  # Before a channel's first test sample, our grid differs on purpose; see docs/fidelity.md.
MOST_DIFFERING_ROWS = 2


def test_grids(name):
    from esabench.config.composing import Configs
    from esabench.config.overrides import as_typed
    from esabench.dataset.dataset import Dataset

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
            assert 0 <= first <= FIRST_ROWS < len(ours) / 50, column
            codes = ours.codes(column) if part == "train" else data.test_codes(column)
            np.testing.assert_array_equal(ours.column(column)[first:], official[column][first:], column)
            np.testing.assert_array_equal(codes[first:], official[f"is_anomaly_{column}"][first:], column)


def test_flags_and_metrics(name, cli):
    _, test = esabench.load(*mini(name))
    official = np.load(CONFORMANCE / name / "alarms.npz")

    def score(path, events="all"):
        return esabench.score(path, CONFORMANCE / name / "mission", test.times[0], test.times[-1], events=events)

    identical = []
    for detector in CLASSICAL:
        names_channels = detector.startswith("global")
        official_flags = official[detector]
        official_metrics = expected(name)["metrics"][detector]
        # A detector that never alarms, or always does, must be far from passing.
        alarmed = official_flags[FIRST_ROWS:].any(axis=1)
        assert min(alarmed.sum(), (~alarmed).sum()) > 40 * MOST_DIFFERING_ROWS, detector
        assert 0 < official_metrics["all"]["event_f"] < 1, detector

        assert cli("run", *mini(name), f"detector={detector}").code == 0
        (path,) = Path("results").glob(f"*/*/*/{detector}-*/alarms.parquet")
        alarms = Alarms.load(path)
        channels = test.targets if names_channels else [None]
        flags = np.stack([Alarms({None: alarms.on(c)}).rows(test.grid).to_flags(len(test)) for c in channels], 1)
        differs = (flags != official_flags).any(axis=1)
        assert differs[FIRST_ROWS:].sum() <= MOST_DIFFERING_ROWS, detector

        # The official flags must earn the official metrics.
        as_given = official_flags if names_channels else official_flags[:, 0]
        Alarms.from_flags(as_given, test.grid, test.targets).save(Path("official.parquet"))
        for events, wanted in official_metrics.items():
            assert agree(score("official.parquet", events), wanted)

        # The run must store what that same scoring gives its alarms: with the official flags, the official metrics.
        (ours,) = stored(detector)
        rescored = score(path)
        assert agree(ours, {metric: rescored[metric] for metric in official_metrics["all"]})
        if not differs.any():
            assert agree(ours, official_metrics["all"])
            identical.append(detector)
    assert identical, "No run was held to the official metrics."
