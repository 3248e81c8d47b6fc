import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN

from esabench import Standardizer
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.hbos import Hbos
from esabench.detectors.iforest import IsolationForest
from esabench.detectors.knn import Knn
from esabench.detectors.pcc import Pcc
from esabench.thresholds import Contamination
from tests.helpers import telemetry

both_paths = pytest.mark.parametrize("use_torch", [False, True])


@pytest.fixture(autouse=True)
def many_chunks_on_two_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr("esabench.detectors.chunks._VALUES_IN_A_CHUNK", {"threads": 1, "cpu": 1})


def quantized(rows, channels=4, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    return (np.round(spread * (rng.normal(size=(rows, channels)) + rng.normal(size=(rows, 1))) * 3) / 700 + 0.8).astype(
        "f4"
    )


TRAIN, TEST = quantized(3000), quantized(2500, seed=1, spread=1.6)


def scores(model, train=TRAIN, test=TEST):
    model.fit(telemetry(train))
    return model.score(telemetry(test, train=False))


@both_paths
def test_hbos_is_pyods(use_torch):
    reference = HBOS(n_bins=50).fit(TRAIN).decision_function(TEST)
    # Under NumPy 2 some of pyod's edges lie one float32 step from the paper's, which changes a bin's width that much.
    np.testing.assert_allclose(scores(Hbos(use_torch=use_torch)), reference, atol=1e-3)


@both_paths
@pytest.mark.parametrize(("window", "rows"), [(1, 3000), (17, 3000), (1, 100), (3, 30000)])
def test_the_forest_is_pyods(use_torch, window, rows):
    def windows(values):
        return sliding_window_view(values, window, axis=0).reshape(len(values) - window + 1, -1)

    train = quantized(rows)
    reference = IForest(n_estimators=15, random_state=42).fit(windows(train))
    ours = scores(IsolationForest(15, window, use_torch=use_torch), train)
    wanted = np.pad(-reference.detector_.score_samples(windows(TEST)), window // 2, constant_values=np.nan)
    np.testing.assert_allclose(ours, wanted, rtol=1e-12)


@both_paths
@pytest.mark.parametrize("channels", [1, 3, 20])
def test_knn_is_pyods(use_torch, channels):
    train, test = quantized(9000, channels), quantized(600, channels, 1, 2.0)
    standardizer = Standardizer(binary=False).fit(telemetry(train))
    reference = KNN().fit(standardizer.transform(train))
    model = Knn(use_torch=use_torch)
    wanted = reference.decision_function(standardizer.transform(test))
    np.testing.assert_allclose(scores(model, train, test), wanted, atol=1e-5)
    if channels < 20:
        np.testing.assert_allclose(model.training_scores(), reference.decision_scores_, atol=1e-5)


def test_knn_is_exact_where_float32_is_not():
    """Labelled rows far from the nominal ones differ by less than float32 resolves in a product."""
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(size=(500, 3)), 30000 + rng.normal(size=(3000, 3))])
    train = telemetry(values, np.arange(values.size).reshape(values.shape) >= 1500)
    tree, product = Knn(), Knn(use_torch=True)
    tree.fit(train), product.fit(train)
    np.testing.assert_allclose(product.training_scores(), tree.training_scores(), rtol=1e-6)


def test_pcc_follows_the_papers_sign_rule_and_drops_null_components():
    train, test = (np.column_stack([x, x[:, 0], np.ones(len(x))]) for x in (TRAIN, TEST))
    standardizer = Standardizer(binary=False).fit(telemetry(train))
    u, s, vt = np.linalg.svd(standardizer.transform(train), full_matrices=False)
    components = (vt * np.sign(u[np.abs(u).argmax(0), range(6)])[:, None])[:4]
    distances = np.linalg.norm(standardizer.transform(test)[:, None] - components, axis=2)
    np.testing.assert_allclose(scores(Pcc(), train, test), distances @ ((s**2).sum() / s[:4] ** 2), rtol=1e-6)


def test_global_std_learns_from_each_channels_own_nominal_rows():
    model = GlobalStd()
    model.fit(telemetry([[0, 0], [2, 0], [99, 6]], [[0, 0], [0, 0], [1, 0]]))
    np.testing.assert_allclose(model.score(telemetry([[4, 2]], train=False)), [[3, 0]])


@pytest.mark.parametrize("model", [Hbos, IsolationForest, Knn])
def test_both_paths_give_the_same_scores_to_the_bit(model):
    np.testing.assert_array_equal(scores(model(use_torch=True)), scores(model(use_torch=False)))


@pytest.mark.parametrize(("labelled", "flagged"), [(0, 1), (10, 10), (80, 80)])
def test_contamination_flags_the_labelled_share(labelled, flagged):
    values, threshold = np.arange(100.0), Contamination()
    train = telemetry(values, values < labelled)
    threshold.fit(train, values)
    assert threshold.flags(values, train).sum() == flagged
