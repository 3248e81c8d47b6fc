import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from esabench import EsabenchError
from esabench.detectors.robust_limits import RobustLimits
from esabench.detectors.sliding_distance import SlidingDistance
from tests.helpers import telemetry, waves


@pytest.mark.parametrize(("window", "history", "stride"), [(100, 750, 5), (6, 6, 3), (4, 17, 1), (5, 12, 5)])
def test_the_sliding_distance_against_brute_force(window, history, stride):
    values = waves(1200)[:, 0].astype(np.float64)
    values[30] = 1e15
    lasts, distances = SlidingDistance(window, history, stride).distances(values)
    wanted = []
    for start in lasts + 1 - window:
        earlier = sliding_window_view(values[start - history : start], window)
        wanted.append(np.linalg.norm(earlier - values[start : start + window], axis=1).min())
    assert lasts[0] == history + window - 1 and set(np.diff(lasts)) == {stride}
    np.testing.assert_allclose(distances, wanted, 1e-9)


def test_a_strange_stretch_is_flagged_once_it_is_known():
    values, model = waves(3000, 1), SlidingDistance()
    values[2000:2060, 1] = 0
    model.fit(telemetry(waves(4000)))
    flags = model.score(telemetry(values, train=False)) > 1.5
    assert not flags[:, [0, 2]].any() and 2000 <= flags[:, 1].argmax() < 2060


def test_the_fence_comes_from_nominal_samples_alone():
    nominal, model = np.linspace(0, 1, 1001), RobustLimits()
    model.fit(telemetry([*nominal, *[99] * 50], [0] * 1001 + [1] * 50))
    scores = model.score(telemetry([2.49, 2.5, -1.49, -1.5, 0.5], train=False))  # 0.999 + 1.5 x 0.998 = 2.496
    assert list(scores[:, 0] > 1.5) == [False, True, False, True, False]


@pytest.mark.parametrize("rule", [RobustLimits(), SlidingDistance(4, 8, 1)])
@pytest.mark.parametrize("levels", [[5], [5, 5.001]])
def test_a_channel_that_rarely_moves_alarms_only_on_a_new_move(rule, levels):
    values = np.repeat(levels, 40_000 // len(levels)).astype(float)
    values[[5000, 30_000]] = 5.01
    rule.fit(telemetry(values))
    values[35_000] = 5.2
    assert np.flatnonzero(rule.score(telemetry(values, train=False)) > 1.5)[0] == 35_000


def test_a_channel_that_never_moved_alarms_when_it_does():
    model = RobustLimits()
    model.fit(telemetry([5] * 100))
    assert list(model.score(telemetry([5, 5.01], train=False))[:, 0] > 1.5) == [False, True]


def test_outliers_do_not_widen_the_fence_of_a_channel_that_moves():
    values, model = waves(10_000)[:, 0], RobustLimits()
    values[[10, 2000, 5000]] = 50
    model.fit(telemetry(values))
    assert model.score(telemetry([20], train=False)) > 1.5


@pytest.mark.parametrize("rows", [300, 849])
def test_the_sliding_distance_shrinks_to_a_short_training_part(rows):
    values, model = waves(1000, 1), SlidingDistance()
    values[600:610, 1] += 5
    model.fit(telemetry(waves(rows)))
    flags = model.score(telemetry(values, train=False)) > 1.5
    assert not flags[:, [0, 2]].any() and 600 <= flags[:, 1].argmax() < 610


def test_a_channel_of_one_sample_is_named():
    SlidingDistance().fit(telemetry(waves(2)))
    with pytest.raises(EsabenchError, match="'c0' is too short"):
        SlidingDistance().fit(telemetry(waves(1)))


@pytest.mark.parametrize("rule", [RobustLimits, SlidingDistance])
def test_samples_have_scores_only_off_the_grid(rule):
    on_grid, off_grid, test = rule(), rule(off_grid=True), telemetry(waves(1000, 1), train=False)
    for model in (on_grid, off_grid):
        model.fit(telemetry(waves(1000)))
    assert on_grid.sample_scores(test, "c1") is None
    np.testing.assert_array_equal(test.to_grid(*off_grid.sample_scores(test, "c1")), on_grid.score(test)[:, 1])
