"""series_model against the real TSB-AD, in an environment of its own. ESABENCH_TSB_PYTHON names an existing one."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import esabench
from esabench.detectors.series_model import SeriesModel
from tests.helpers import ROOT, plain_mission, telemetry, waves

pytestmark = pytest.mark.slow

# A class, our arguments for it, and the arguments of TSB-AD's runner that mean the same.
DETECTORS = {
    "USAD": ({"win_size": 5, "lr": 1e-4}, {}),
    "TranAD": ({"win_size": 10, "lr": 1e-3}, {}),
    "CNN": ({"window_size": 16}, {"window_size": 16}),
    "KMeansAD": ({"k": 4, "window_size": 20, "stride": 1}, {"n_clusters": 4}),
    "PCA": ({"slidingWindow": 10, "n_components": 3, "random_state": 0}, {"slidingWindow": 10, "n_components": 3}),
}
THEIR_RUNNER = """
import random, numpy as np, torch
from TSB_AD.model_wrapper import *
data = np.load("series.npy")
for name, (_, arguments) in {detectors}.items():
    __import__("TSB_AD.models." + name)
    random.seed(42), np.random.seed(42), torch.manual_seed(42)
    if name in Semisupervise_AD_Pool:
        np.save(name, run_Semisupervise_AD(name, data[:150], data, **arguments))
    else:
        np.save(name, run_Unsupervise_AD(name, data, **arguments))
"""


@pytest.fixture(scope="module")
def python():
    """The environment is built once, and kept inside the project's own."""
    if "ESABENCH_TSB_PYTHON" in os.environ:
        return os.environ["ESABENCH_TSB_PYTHON"]
    folder = ROOT / ".venv" / "tsb-ad"
    if not (folder / "ready").exists():
        install = [folder / "bin/python", "-m", "pip", "install", "--no-compile"]
        torch = f"torch=={version('torch').partition('+')[0]}"
        for step in ([sys.executable, "-m", "venv", "--clear", folder], [*install, torch], [*install, "TSB-AD==1.5"]):
            done = subprocess.run(step, capture_output=True, text=True)
            if done.returncode:
                pytest.skip(f"TSB-AD cannot be installed: {done.stderr[-300:]}")
        (folder / "ready").touch()
    return str(folder / "bin/python")


def test_the_scores_are_those_of_tsb_ads_own_runner(python):
    series = waves(250) * np.float32([1, 40, 0]) + np.float32([0, 7, 2])
    np.save("series.npy", series.astype(float))
    on_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([python, "-c", THEIR_RUNNER.format(detectors=DETECTORS)], check=True, env=on_cpu)
    for name, (arguments, _) in DETECTORS.items():
        model = SeriesModel({"_target_": f"TSB_AD.models.{name}.{name}", **arguments}, python)
        model.fit(telemetry(series[:150]))
        ours = model.score(telemetry(series[150:], train=False))
        np.testing.assert_allclose(ours, np.load(f"{name}.npy")[150:], rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", ["OmniAnomaly", "TimesNet"])
def test_a_saved_network_scores_as_before(python, name):
    estimator = {"_target_": f"TSB_AD.models.{name}.{name}", "win_size": 8}
    model, loaded = (SeriesModel(estimator, python, max_epochs=1) for _ in range(2))
    test = waves(60, 1)
    test[30:35] += 9
    model.fit(telemetry(waves(100)))
    model.save(Path())
    loaded.load(Path())
    scores = model.score(telemetry(test, train=False))
    assert 22 <= scores.argmax() < 35 and np.array_equal(scores, loaded.score(telemetry(test, train=False)))


def test_a_detector_is_ranked_from_its_own_environment(cli, python):
    Path("mine/detector").mkdir(parents=True)
    Path("mine/detector/tsb_cnn.yaml").write_text(
        "defaults: [series_model, _self_]\n"
        f"model:\n  python: {python}\n  estimator: {{_target_: TSB_AD.models.CNN.CNN, window_size: 16}}\n"
    )
    done = cli("benchmark", "--config-dir", "mine", *plain_mission(), "detectors=[tsb_cnn,global_std5]", "max_epochs=3")
    assert done.code == 0, done
    row = esabench.results().set_index("detector").loc["tsb_cnn"]
    assert row["rank"] >= 1 and row["auc_roc"] > 0.9 and row["look_ahead"] == "none"
    (record,) = Path("results").glob("*/*/*/tsb_cnn-*/run.json")
    assert f'"tsb-ad in {python}"' in record.read_text()
