"""Copies that lack some series, and series that are shorter than a network's window."""

import json
from pathlib import Path

import pytest

import esabench
from tests.collections.test_collections import ONE_DETECTOR, noise, write_nab, write_nasa
from tests.helpers import write_mission


def test_a_part_of_nab_runs_and_says_what_it_lacks(cli):
    write_nab()
    windows = Path("set/NAB/labels/combined_windows.json")
    windows.write_text(json.dumps({"real/absent.csv": [], **json.loads(windows.read_text())}))
    keys = ["benchmark", "collection=nab", "collection.path=set", *ONE_DETECTOR]
    result = cli(*keys)
    assert result.code == 0 and "real/absent" in result.err and esabench.leaderboard()["series"].item() == 1
    Path("set/NAB/data/real/cpu.csv").unlink()
    assert cli(*keys).refused("holds no series")


def test_a_part_of_nasas_streams_runs(cli):
    keys = write_nasa(3)
    Path("nasa/data/train/S-0.npy").unlink(), Path("nasa/data/test/S-1.npy").unlink()
    result = cli("benchmark", *keys, *ONE_DETECTOR)
    assert result.code == 0 and "S-0, S-1" in result.err and esabench.leaderboard()["series"].item() == 1


@pytest.mark.parametrize(("training", "test"), [(180, 600), (600, 40), (3, 12)])
def test_every_chance_baseline_runs_on_a_short_series(training, test):
    event = (training + 5, training + 8)
    keys = write_mission({"a": noise(training + test, [event])}, [("e", "a", *event)], test_start=training)
    for name in ("random", "input_norm", "untrained", "always_on"):
        assert esabench.run(name, *keys).metrics["events"] == 1
