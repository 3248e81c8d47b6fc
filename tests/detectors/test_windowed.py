"""Subsequence PCA, k-means, the left matrix profile and the boosted trees."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from scipy.stats import zscore

import esabench
from esabench.detectors import boosted_trees
from esabench.detectors.boosted_trees import BoostedTrees
from esabench.detectors.windowed import base
from esabench.detectors.windowed.kmeans import KMeans
from esabench.detectors.windowed.matrix_profile import MatrixProfile
from esabench.detectors.windowed.sub_pca import SubPca
from tests.helpers import at, telemetry, waves, write_mission

DISTANCES = {
    "sub_pca": lambda: SubPca(8),
    "kmeans": lambda: KMeans(8),
    "matrix_profile": lambda: MatrixProfile(8, history=60),
    "normalized": lambda: MatrixProfile(8, history=60, normalize=True),
}
MODELS = DISTANCES | {"boosted_trees": lambda: BoostedTrees(8, trees=20)}


def with_events(rows, firsts, seed=0, channel=0, code=1):
    values, codes = waves(rows, seed), np.zeros((rows, 3))
    for first in firsts:
        values[first : first + 10, channel] += 6 * (-1) ** np.arange(10)
        codes[first : first + 10, channel] = code
    return values, codes


def fitted(name):
    model = MODELS[name]()
    model.fit(telemetry(*with_events(1000, range(100, 900, 100))))
    return model


@pytest.mark.parametrize("name", MODELS)
def test_a_score_depends_on_the_stated_history_alone(name, monkeypatch):
    values, _ = with_events(2500, [700, 1500], seed=1)
    values[300, 1] = 1e30  # It must leave no rounding behind.
    model, test = fitted(name), telemetry(values, train=False)
    whole, history = model.score(test), model.rows_of_history
    assert np.isnan(whole[:7]).all() and np.isfinite(whole[7:]).all()
    for first, stop in [(703, 704), (401, 1000), (1497, 2500)]:
        np.testing.assert_array_equal(model.score(test[first - history : stop])[history:], whole[first:stop])
    monkeypatch.setattr(base, "_ROWS_IN_A_CHUNK", 1)
    monkeypatch.setattr(boosted_trees, "_VALUES_IN_A_CHUNK", 1000)
    np.testing.assert_array_equal(model.score(test), whole)
    assert np.isnan(model.score(test[:7])).all()


@pytest.mark.parametrize("name", ["sub_pca", "kmeans", "matrix_profile"])
def test_an_event_like_those_labelled_in_training_is_found_on_its_channel_alone(name):
    flags = fitted(name).score(telemetry(with_events(300, [20], seed=1)[0], train=False)) > 2.5
    assert flags[20:30, 0].all() and flags.sum() == flags[20:37, 0].sum()


@pytest.mark.parametrize("name", DISTANCES)
def test_channels_score_alike_in_any_units_and_no_nominal_training_window_scores_2(name):
    values, model = waves(300)[:, [0, 0, 0]] * [1, 1024, 0] + [0, 0, 7], DISTANCES[name]()
    model.fit(telemetry(values))
    scores = model.score(telemetry(values))[7:]
    np.testing.assert_array_equal(scores[:, 0], scores[:, 1])
    assert 0.5 < scores[:, 0].max() < 2 and not scores[:, 2].any()


def test_sub_pca_is_the_mahalanobis_distance_of_a_window():
    values, model = waves(400)[:, 0].astype(float), SubPca(5, ridge=0.01)
    windows = sliding_window_view(values, 5)
    inverse = np.linalg.inv(windows.T @ windows / len(windows) + 0.01 * np.eye(5))
    wanted = cdist(windows, np.zeros((1, 5)), "mahalanobis", VI=inverse)[:, 0] / 5**0.5
    np.testing.assert_allclose(model.distances(values, model.learn(values, np.ones(396, bool))), wanted)


def test_kmeans_finds_the_shapes_that_a_channel_repeats():
    values, model = np.tile([0.0, 1, 5], 50), KMeans(2, clusters=10)
    centres = model.learn(values, np.ones(149, bool))
    assert sorted(centres.tolist()) == [[0, 1], [1, 5], [5, 0]]
    assert model.distances(np.array([0.0, 1, 7]), centres) == pytest.approx([0, 2**0.5])


@pytest.mark.parametrize("normalize", [False, True])
def test_the_matrix_profile_is_that_of_a_search_through_every_earlier_window(normalize):
    values = np.round(waves(200)[:, 0].astype(float) * 1024) / 1024
    windows = sliding_window_view(values, 6)
    windows = zscore(windows, axis=1) if normalize else windows
    every = cdist(windows, windows) / 6**0.5
    wanted = [every[first, first - 50 : first - 5].min() for first in range(50, len(windows))]
    found = MatrixProfile(6, 50, normalize).distances(values[50:], values[:50])
    np.testing.assert_allclose(found, wanted, rtol=1e-5)


def test_a_training_window_is_not_its_own_neighbour_in_a_short_series():
    train, model = telemetry(np.random.default_rng(0).normal(size=100)), MatrixProfile()
    model.fit(train)
    assert model.score(train)[15:].min() > 0.3


def test_too_few_nominal_windows_are_refused():
    with pytest.raises(esabench.EsabenchError, match=r"'c0' has too few .* lower detector\.model\.window"):
        SubPca(16).fit(telemetry(waves(300)[:, 0], np.arange(300) % 16 == 0))


def test_the_trees_find_an_event_on_a_channel_that_had_none():
    scores = fitted("boosted_trees").score(telemetry(with_events(300, [100], 1, channel=2)[0], train=False))
    assert (scores[101:110, 2] > 0.5).all() and (scores[120:] < 0.5).all() and (scores[7:, :2] < 0.5).all()


def test_the_trees_give_the_datas_share_of_events_where_nothing_tells_them_apart():
    model = BoostedTrees(2, trees=5, max_examples=200)
    model.fit(telemetry(np.zeros(2001), np.arange(2001) > 1900))
    assert model.score(telemetry(np.zeros(3)))[1:, 0] == pytest.approx(0.05, abs=1e-3)


@pytest.mark.parametrize(("code", "keys"), [(0, {}), (3, {}), (2, {"rare_events": False})])
def test_the_trees_refuse_training_rows_without_an_event(code, keys):
    with pytest.raises(esabench.EsabenchError, match="is labelled as an anomaly"):
        BoostedTrees(8, **keys).fit(telemetry(*with_events(300, [100], code=code)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sub_pca", "kmeans", "matrix_profile", "boosted_trees"])
def test_each_passes_the_checks(cli, name):
    assert cli("check", f"detector={name}").code == 0


def test_the_trees_are_kept_without_a_pickle():
    values, _ = with_events(600, [100, 200, 300, 500])
    labels = [(f"e{first}", "a", first, first + 9) for first in (100, 200, 300, 500)]
    keys = [*write_mission(dict(zip("abc", values.T)), labels, test_start=400), "keep_model=true"]
    run = esabench.run("boosted_trees", *keys, "detector.model.window=8", "detector.model.trees=30")
    assert run.metrics["detected_events"] == 1 and esabench.results()["learns_from_labels"].item()
    assert esabench.open_run(run.folder).apply("mission").iloc[-1]["start"] == pd.Timestamp(at(500))
