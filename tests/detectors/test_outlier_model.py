import numpy as np
import pytest
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.ts_lstm import LSTMAD
from pyod.models.ts_od import TimeSeriesOD
from pyod.models.ts_spectral_residual import SpectralResidual
from sklearn.neighbors import LocalOutlierFactor

import esabench
from esabench.detectors import chunks
from esabench.detectors.outlier_model import OutlierModel
from tests.helpers import plain_mission, telemetry, waves


def fitted(estimator, train, **settings):
    model = OutlierModel(estimator, **settings)
    model.fit(telemetry(train))
    return model


@pytest.mark.parametrize("kind", [COPOD, ECOD])
def test_a_row_gets_the_score_that_pyod_gives_it_alone(kind):
    train, test = (np.exp(waves(rows, rows)).round(1) * np.float32([1, -1, 1]) for rows in (500, 40))
    ours = fitted(kind(), train, standardize=False).score(telemetry(test, train=False))
    theirs = kind().fit(train)
    np.testing.assert_allclose(ours, [theirs.decision_function(row[None])[0] for row in test], rtol=1e-6)


@pytest.mark.parametrize("kind", [COPOD, ECOD])
def test_a_long_shift_does_not_become_the_norm(kind):
    model = fitted(kind(), waves(1000))
    scores = model.score(telemetry(waves(60_000, 1) + 9, train=False))
    assert scores.min() > np.nanmax(model.training_scores())


class CentresItsBatch:
    def fit(self, features):
        pass

    def score_samples(self, features):
        return -np.abs(features - features.mean(0)).sum(1)


@pytest.mark.parametrize(
    "make",
    [
        COPOD,
        LocalOutlierFactor,
        CentresItsBatch,
        SpectralResidual,
        lambda: TimeSeriesOD("KNN", window_size=20),
        lambda: TimeSeriesOD("KNN", window_size=20, step=7),
        lambda: TimeSeriesOD("ECOD", window_size=5),
        lambda: LSTMAD(window_size=10, hidden_size=4, n_layers=1, epochs=1),
    ],
)
def test_no_score_depends_on_the_chunks_or_on_an_unseeded_generator(make, monkeypatch):
    test = telemetry(waves(2050, 1), train=False)
    at_once = fitted(make(), waves(300)).score(test)
    monkeypatch.setitem(chunks._VALUES_IN_A_CHUNK, "cpu", 1)
    np.testing.assert_allclose(fitted(make(), waves(300)).score(test), at_once, rtol=1e-4)


def test_a_time_series_estimator_is_fitted_on_the_latest_consecutive_rows():
    model = fitted(TimeSeriesOD("KNN", window_size=20), waves(5000), max_train_rows=1000)
    training = model.training_scores()
    assert np.isnan(training[:4000]).all() and np.isfinite(training[4000:]).all()
    assert np.mean(model.score(telemetry(waves(1000, 1), train=False)) > np.nanquantile(training, 0.99)) < 0.1


@pytest.mark.parametrize(
    ("estimator", "shown"),
    [
        (COPOD(), "none"),
        (ECOD(), "none"),
        (TimeSeriesOD("KNN", window_size=20), "19 rows"),
        (CentresItsBatch(), "all later rows"),
    ],
)
def test_the_look_ahead_of_an_estimator(estimator, shown):
    esabench.run(OutlierModel(estimator), *plain_mission(), threshold=esabench.thresholds.Fixed(5))
    assert esabench.results()["look_ahead"].item() == shown
