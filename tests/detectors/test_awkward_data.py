"""Every detector on data that is odd: the outcomes that docs/data.md lists."""

from functools import cache

import numpy as np
import pytest

import esabench
from esabench.conf_files import CONF, options
from esabench.config.composing import Configs
from esabench.experiments.benchmark import MODERN_NETWORKS
from esabench.pipeline.job import Job
from tests.helpers import at, stored, telemetry, waves, write_mission

DETECTORS = [name for name in options("detector", [CONF]) if name not in ("timeeval", "series_model", "chronos")]
NETWORKS = {name for name in DETECTORS if name.startswith(("dc_vae", "telemanom"))} | set(MODERN_NETWORKS)
WINDOWED = {"sub_pca", "kmeans", "matrix_profile", "boosted_trees"}
ROWS = 3200


def case(name):
    train, codes, test = waves(ROWS), np.zeros((ROWS, 3)), waves(1000, 1)
    codes[:20] = name != "no labels"
    if name == "a constant channel":
        train[:, 0] = test[:, 0] = 7
    if name == "only constant channels":
        train[:] = test[:] = 7
    if name == "duplicated channels":
        train[:, 1], test[:, 1] = train[:, 0], test[:, 0]
    if name == "mostly labelled":
        codes[:1700] = 1
    if name == "no nominal row":
        codes[:, 0] = 1
    width, rows = 1 if name == "one channel" else 3, 5 if name == "a short test set" else None
    return telemetry(train[:, :width], codes[:, :width]), telemetry(test[:rows, :width], train=False)


REFUSING = {
    "no labels": {"boosted_trees"},
    "a constant channel": set(),
    "only constant channels": set(),
    "duplicated channels": set(),
    "mostly labelled": set(),
    "one channel": set(),
    "a short test set": {*NETWORKS, "windowed_iforest", "sliding_distance", *WINDOWED},
    "no nominal row": set(DETECTORS) - {"hbos", "iforest", "windowed_iforest", "random", "always_on"},
}


@cache
def job(name):
    small = {"iforest": "n_estimators=5", "windowed_iforest": "n_estimators=5"} | dict.fromkeys(NETWORKS, "units=2")
    small["boosted_trees"] = "window=8"
    keys = [f"detector.model.{small[name]}"] if name in small else []
    return Job(Configs().resolve("run", [f"detector={name}", "max_epochs=1", "max_steps=1", *keys]))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", REFUSING)
@pytest.mark.quick_cases("a?constant*", "a?short*")
def test_a_result_or_a_clear_error(name):
    (train, test), refusing = case(name), set()
    for detector in DETECTORS:
        try:
            scores = job(detector).detector_on("cpu").fit(train).detect(test).scores
        except esabench.EsabenchError:
            refusing.add(detector)
        else:
            assert np.isfinite(scores[len(scores) * 9 // 10]).all(), detector
    assert refusing == REFUSING[name]


def test_nan_and_infinite_samples_hold_the_value_before(capfd):
    values = [1, np.nan, 3, np.inf, -np.inf, 1e300, 7, 8]
    train, test = esabench.load(*write_mission({"a": values}))
    assert [*train.column("a"), *test.column("a")] == [1, 1, 3, 3, 3, 3, 7, 8]
    assert "3 samples are NaN or infinite" in capfd.readouterr().err


def test_an_empty_channel_is_named_and_can_be_left_out(cli):
    keys = write_mission({"a": np.arange(50), "b": np.nan})
    assert cli("run", *keys).refused("'b' has no samples") and cli("run", *keys, "channels=[a]").code == 0


def test_label_rows_across_the_spans_ends_are_counted(cli):
    keys = write_mission({"a": np.arange(50)}, [("e1", "a", 20, 30), ("e2", "a", 40, 41), ("e3", "a", 45, 99)])
    assert "1 label rows cross" in cli("run", *keys, "edge_events=drop").out
    assert (stored()[0]["events"], stored()[0]["label_rows_left_out"]) == (2, 1)  # e3 only outlasts the data.
    assert cli("run", *keys, f"mission.test_start={at(60)}").refused("no training or no test rows")
