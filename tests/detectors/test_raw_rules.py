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


def test_a_short_channel_is_named():
    with pytest.raises(EsabenchError, match="'c0' is too short"):
        SlidingDistance().fit(telemetry(waves(800)))
