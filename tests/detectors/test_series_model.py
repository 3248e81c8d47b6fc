"""series_model, with pyod here and with a stub library in an environment that has only it and NumPy."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import psutil
import pytest
from pyod.models.ts_matrix_profile import MatrixProfile
from pyod.models.ts_od import TimeSeriesOD

import esabench
from esabench import meter
from esabench.detectors import series_model
from esabench.detectors.series_model import SeriesModel
from tests.helpers import plain_mission, telemetry, wait_until, waves

LIBRARY = """
import os, random, signal, subprocess, sys, time
import numpy as np

def log(text):
    with open("calls", "a") as file:
        print(text, file=file)

class Level:
    def __init__(self, feats, ahead=0, epochs=9):
        self.feats, self.ahead, self.epochs = feats, ahead, epochs
    def fit(self, X):
        print("chatter")
        log(f"fit {X.shape} {X.dtype} feats={self.feats} epochs={self.epochs}")
        self.mean = X.mean(0)
        X[:] = 0
    def decision_function(self, X):
        own = np.abs(X - self.mean).max(1)
        return np.concatenate([own[self.ahead :], np.zeros(self.ahead)])

class Noisy(Level):
    def fit(self, X):
        self.mean = X.mean(0) + np.random.rand() + random.random()

class Learning(Level):
    def decision_function(self, X):
        self.mean = self.mean + 1
        return super().decision_function(X)

class Centring(Level):
    def decision_function(self, X):
        return np.abs(X - X.mean(0)).max(1)

class Sums:
    def __init__(self, window_size=4, stride=1):
        self.window_size, self.stride = window_size, stride
    def fit(self, X, y=None, axis=1):
        assert axis == 0
    def predict(self, X, axis=1):
        return np.lib.stride_tricks.sliding_window_view(X, self.window_size, axis).sum(2)[:: self.stride]

class Wrapping:
    def __init__(self, inner):
        self.fit, self.decision_function = inner.fit, inner.decision_function

class Unpicklable(Level):
    def fit(self, X):
        super().fit(X)
        self.function = lambda: None

class Failing(Level):
    def __init__(self, code):
        self.code = code
    def fit(self, X):
        exec(self.code)

class Endless(Level):
    def fit(self, X):
        helper = subprocess.Popen(["sleep", "100"])
        log(f"{os.getpid()} {helper.pid}")
        time.sleep(100)
"""
TSB_AD = {
    "model_wrapper.py": "Unsupervise_AD_Pool = ['PCA']",
    "models/any.py": "import stub\nclass USAD(stub.Centring): pass\nclass PCA(stub.Level): pass",
}


def install(packages, name, version, files):
    for old in packages.glob(f"{name}-*.dist-info"):
        shutil.rmtree(old)
    info = f"{name}-{version}.dist-info"
    files = {f"{name}/{file}": text for file, text in files.items()}
    files |= {f"{info}/METADATA": f"Name: {name}\nVersion: {version}\n", f"{info}/RECORD": f"{name}/__init__.py,,\n"}
    for file, text in files.items():
        (packages / file).parent.mkdir(parents=True, exist_ok=True)
        (packages / file).write_text(text)


@pytest.fixture
def packages():
    """The site-packages of the environment `other`."""
    venv.create("other", symlinks=True)
    (folder,) = Path("other").glob("lib/*/site-packages")
    for path in Path(sysconfig.get_path("purelib")).glob("numpy*"):
        (folder / path.name).symlink_to(path)
    install(folder, "stub", "1.0", {"__init__.py": LIBRARY})
    return folder


def keys(target, *more):
    return [
        "detector=series_model",
        "detector.model.python=other/bin/python",
        f"detector.model.estimator._target_={target}",
        *plain_mission(),
        *more,
    ]


def fitted(target, train, arguments=None, **settings):
    model = SeriesModel({"_target_": target, **(arguments or {})}, "other/bin/python", **settings)
    model.fit(telemetry(train))
    return model


def scores(model, test):
    return model.score(telemetry(test, train=False))


def calls():
    return Path("calls").read_text().splitlines()


def record():
    return json.loads(max(Path("results").glob("*/*/*/*/run.json"), key=os.path.getmtime).read_text())


def children():
    return [each for each in psutil.Process().children(recursive=True) if "other/bin/python" in each.cmdline()]


def test_a_run_is_cached_until_a_version_changes_there(cli, packages):
    first = cli("run", *keys("stub.Level"), "max_epochs=2")
    assert first.code == 0 and "chatter" not in first.out + first.err and not children()
    assert esabench.results()[["event_f", "look_ahead"]].values.tolist() == [[1.0, "none"]]
    assert record()["code"]["stub in other/bin/python"] == "1.0"
    assert record()["code"]["numpy in other/bin/python"] == np.__version__
    assert cli("run", *keys("stub.Level"), "max_epochs=2", "keep_model=true").code == 0
    assert calls() == ["fit (300, 2) float64 feats=2 epochs=2"]

    install(packages, "stub", "1.1", {"__init__.py": LIBRARY})
    assert "stub in other/bin/python went from 1.0 to 1.1" in cli("run", *keys("stub.Level"), "max_epochs=2").err
    assert len(calls()) == 2


def test_an_edit_of_the_users_own_estimator_counts(cli, packages):
    Path("plugs").mkdir()
    Path("plugs/mine.py").write_text("import stub\nclass Mine(stub.Level): pass\n")
    assert cli("run", "--config-dir", "plugs", *keys("mine.Mine")).code == 0
    Path("plugs/mine.py").write_text("import stub\nclass Mine(stub.Centring): pass\n")
    assert "mine.py has changed" in cli("run", "--config-dir", "plugs", *keys("mine.Mine")).err
    assert esabench.results()["look_ahead"].item() == "all later rows"


def test_the_probe_reaches_the_other_environment(packages):
    esabench.run(*keys("stub.Level", "+detector.model.estimator.ahead=7"))
    assert esabench.results()["look_ahead"].item() == "7 rows"


def test_a_kept_model_is_applied_and_run_again_only_with_trust(cli, packages):
    run = esabench.run(*keys("stub.Level", "keep_model=true", "threshold=fixed", "threshold.level=5"))
    assert cli("apply", f"run={run.folder}", "data=mission/telemetry.csv", "out=alarms.csv").refused("trust=true")
    assert cli("rerun", f"run={run.folder}").refused("trust=true")
    alarms = esabench.open_run(run.folder, trust=True).apply("mission/telemetry.csv")
    assert [f"{start:%M:%S}" for start in alarms["start"]] == ["02:30", "07:30"] and len(calls()) == 1


def test_what_cannot_be_pickled_runs_but_is_not_kept(cli, packages):
    assert cli("run", *keys("stub.Unpicklable")).code == 0
    assert cli("run", *keys("stub.Unpicklable", "keep_model=true")).refused("stub.Unpicklable", "cannot be pickled")


def test_the_seed_reaches_the_global_generators(packages):
    one, again, other = (scores(fitted("stub.Noisy", waves(50), seed=seed), waves(20)) for seed in (1, 1, 2))
    assert np.array_equal(one, again) and not np.array_equal(one, other)


def test_scoring_leaves_no_trace(packages):
    model = fitted("stub.Wrapping", waves(50), {"inner": {"_target_": "stub.Level"}}, standardize=False)
    np.testing.assert_allclose(model.training_scores(), np.abs(waves(50) - waves(50).mean(0)).max(1), atol=1e-6)
    model = fitted("stub.Learning", waves(50))
    assert np.array_equal(scores(model, waves(20)), scores(model, waves(20)))


def test_a_windows_score_goes_to_its_last_row_in_chunks_too(packages, monkeypatch):
    monkeypatch.setattr(series_model, "_CHUNK_ROWS", 300)
    model, test = fitted("stub.Sums", waves(50), standardize=False, max_train_rows=20), waves(1000, 1)
    found = scores(model, test)
    assert np.isnan(found[:3]).all()
    np.testing.assert_allclose(found[3:], test[3:] + test[2:-1] + test[1:-2] + test[:-3], atol=1e-6)
    assert np.isnan(model.training_scores()[:, 0]).tolist() == [True] * 33 + [False] * 17


def test_tsb_ads_detectors_get_raw_values_of_the_whole_series(packages, monkeypatch):
    monkeypatch.setattr(series_model, "_CHUNK_ROWS", 300)
    install(packages, "TSB_AD", "1.5", {"__init__.py": "", **TSB_AD})
    train, test = 5 * waves(100), waves(700, 1) + 3
    whole = np.vstack([train, test]).astype(float)
    for name in ("USAD", "PCA"):
        found = scores(fitted(f"TSB_AD.models.any.{name}", train), test)
        np.testing.assert_allclose(found, np.abs(test - whole.mean(0)).max(1))
    assert [call[:12] for call in calls()] == ["fit (100, 3)", "fit (800, 3)"]
    found = scores(fitted("TSB_AD.models.any.PCA", train, protocol="split"), test)
    np.testing.assert_allclose(found, np.abs(test - whole[:100].mean(0)).max(1))


def test_pyods_detectors_run_here():
    train, test = waves(120), waves(80, 1)
    model = SeriesModel({"_target_": "pyod.models.ts_od.TimeSeriesOD", "detector": "KNN"}, standardize=False)
    model.fit(telemetry(train))
    theirs = TimeSeriesOD("KNN").fit(train.astype(float))
    np.testing.assert_allclose(scores(model, test), theirs.decision_function(test.astype(float)))
    np.testing.assert_allclose(model.training_scores(), theirs.decision_scores_)

    model = SeriesModel(MatrixProfile(window_size=10), standardize=False)  # It cannot score new rows.
    model.fit(telemetry(train))
    theirs = MatrixProfile(window_size=10).fit(np.vstack([train, test]).astype(float))
    np.testing.assert_allclose(scores(model, test), theirs.decision_scores_[120:])


def test_starting_the_library_is_no_part_of_the_fits_time(monkeypatch):
    ticks = iter([0, 1, 11, 13])
    monkeypatch.setattr(meter, "_untimed_seconds", 0.0)
    monkeypatch.setattr(meter, "time", type("Clock", (), {"perf_counter": lambda: next(ticks)}))
    with meter.measured() as cost, meter.untimed():
        pass
    assert cost.seconds == 3


@pytest.mark.parametrize(
    ("target", "more", "phrase"),
    [
        ("null", [], "set detector.model.estimator._target_"),
        ("absent.Model", [], "other/bin/python has no module 'absent'"),
        ("stub.Level", ["detector.model.python=null"], "no module 'stub' here; set detector.model.python="),
        ("stub.Level", ["detector.model.python=other"], "'other' is not a program"),
        ("stub.Level", ["detector.model.python=/bin/false"], "does not answer as Python 3 does"),
        ("stub.Level", ["detector.model.protocol=joint"], "Did you mean 'joined'"),
        ("stub.Levle", [], "stub.Levle in other/bin/python could not be built: AttributeError"),
        ("stub.Level", ["+detector.model.estimator.lag=1"], "unexpected keyword argument 'lag'"),
        ("stub.Sums", ["+detector.model.estimator.stride=2"], "at a stride of 1"),
        ("sklearn.svm.OneClassSVM", ["detector.model.python=null"], "use outlier_model"),
    ],
)
def test_bad_settings_get_one_line(cli, packages, target, more, phrase):
    assert cli("run", *keys(target), *more).refused(phrase)


@pytest.mark.parametrize(
    ("code", "phrase", "status"),
    [
        ("1 / 0", "could not be fitted: ZeroDivisionError: division by zero.", "failed"),
        ("os.write(2, bytes([104, 105])); os._exit(3)", "ended with status 3: hi", "failed"),
        ("os.kill(os.getpid(), 9)", "Out of memory", "out_of_memory"),
    ],
)
def test_a_fault_there_arrives_as_one_line(cli, packages, code, phrase, status):
    assert cli("run", *keys("stub.Failing", f"+detector.model.estimator.code='{code}'")).refused(phrase)
    assert record()["status"] == status and not children()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.parametrize("end", ["timeout=30s", signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_the_other_process_dies_with_the_job(packages, end):
    limit = [end] if isinstance(end, str) else []
    job = subprocess.Popen(
        [sys.executable, "-m", "esabench", "run", *keys("stub.Endless"), *limit],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),  # A background job ignores it.
    )
    try:
        wait_until(lambda: Path("calls").exists() and calls())
        if not limit:
            job.send_signal(end)
        assert job.wait(60) != 0
    finally:
        job.kill()
    wait_until(lambda: all(has_ended(int(pid)) for pid in calls()[0].split()), 10)
    assert not limit or record()["status"] == "timeout"
