import sys
from pathlib import Path

import numpy as np
import pytest
from pyod.models.hbos import HBOS
from sklearn.ensemble import IsolationForest

import esabench
from esabench.detectors.outlier_model import OutlierModel
from tests.helpers import EXAMPLES, mini, stored, telemetry, waves


@pytest.mark.parametrize(
    "keys",
    [
        [],
        ["detector.model.estimator._target_=pyod.models.ecod.ECOD", "detector.model.window=3"],
        ["detector.model.estimator._target_=sklearn.svm.OneClassSVM", "+detector.model.estimator.nu=0.05"],
    ],
)
def test_an_outlier_model_from_config_alone(keys):
    metrics = esabench.run("outlier_model", *mini(), "detector.model.max_train_rows=1000", *keys).metrics
    assert metrics["auc_roc"] > 0.7


def test_windows_end_on_their_row_and_scores_rise_with_strangeness():
    train, test = waves(500), waves(200, 1)
    test[100] = 9

    def windows(values):
        return np.lib.stride_tricks.sliding_window_view(values, 4, axis=0).reshape(len(values) - 3, -1)

    model = OutlierModel(HBOS(), window=4, standardize=False)
    model.fit(telemetry(train))
    scores = model.score(telemetry(test, train=False))
    np.testing.assert_allclose(scores[3:], HBOS().fit(windows(train)).decision_function(windows(test)))
    assert np.isnan(scores[:3]).all()
    model = OutlierModel(IsolationForest(n_estimators=20))
    model.fit(telemetry(train))
    assert model.score(telemetry(test, train=False)).argmax() == 100


def timeeval(script):
    return [*mini(), "detector=timeeval", f"detector.model.command=['{sys.executable}','{script}']"]


@pytest.mark.slow
def test_a_timeeval_program_gives_our_own_figures(cli):
    targets = ",".join(esabench.load(*mini())[0].targets)
    keys = [*timeeval(EXAMPLES / "timeeval_limits.py"), f"+detector.model.parameters.target_channels=[{targets}]"]
    assert cli("run", *keys).code == 0 and cli("run", *mini(), "detector=global_std5").code == 0
    ours, theirs = stored()
    assert all(ours[name] == theirs[name] for name in ("event_f", "channel_f", "affiliation_f"))


def test_it_gets_no_test_label_and_no_shell(cli):
    Path("$(touch x); spy.py").write_text(
        "import csv, json, sys\n"
        "request = json.loads(sys.argv[1])\n"
        "rows = list(csv.DictReader(open(request['dataInput'])))\n"
        "labels = sum(int(v) for row in rows for k, v in row.items() if k.startswith('is_anomaly_'))\n"
        "open(request['executionType'], 'w').write(str(labels))\n"
        "open(request['dataOutput'], 'w').write('0\\n' * len(rows))\n"
    )
    assert cli("run", *timeeval("$(touch x); spy.py")).code == 0
    assert int(Path("train").read_text()) > 0 and Path("execute").read_text() == "0" and not Path("x").exists()


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        ("import time; time.sleep(100)", "time_limit"),
        ("raise SystemExit('no licence')", "status 1: no licence"),
        ("", "wrote no scores"),
        ("import json, sys; open(json.loads(sys.argv[1])['dataOutput'], 'w').write('1')", "has 1 rows"),
    ],
)
def test_a_program_that_fails(cli, source, phrase):
    Path("program.py").write_text(source)
    limit = ["detector.model.time_limit=0.5s"] * ("sleep" in source)
    assert cli("run", *timeeval("program.py"), *limit).refused(phrase)
