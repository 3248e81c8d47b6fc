import numpy as np
import pytest

from esabench import EsabenchError
from esabench.config.composing import Configs
from esabench.pipeline.job import Job
from esabench.thresholds import Dynamic, dynamic_threshold
from tests.helpers import CONFORMANCE, telemetry

CASES = np.load(CONFORMANCE / "dynamic_threshold.npz")


def case(i):
    values, forecast = (CASES[f"{name}_{i}"].astype(np.float64) for name in ("values", "forecast"))
    return np.abs(values - np.pad(forecast, (250, 0), "edge")), values


@pytest.mark.parametrize(("detector", "answers"), [("telemanom_esa", "alarms"), ("telemanom_esa_pruned", "pruned")])
def test_the_official_flags(detector, answers):
    threshold = Job(Configs().resolve("run", [f"detector={detector}"])).build("threshold", "cpu")
    for i in range(20):
        flags = dynamic_threshold(*case(i), threshold.min_error, threshold.warm_up)
        np.testing.assert_array_equal(flags, CASES[f"{answers}_{i}"], f"series {i}")


@pytest.mark.parametrize("threshold", [Dynamic(), Dynamic(0.05 / 7, 0)])
def test_one_channels_alarms_never_leak_into_anothers(threshold):
    errors, values = (np.stack([case(i)[part][:7000] for i in (5, 17, 12)], 1).astype("f4") for part in (0, 1))
    together = threshold.flags(errors, telemetry(values))
    assert together.any(0).tolist() == [True, False, True]
    for i in range(3):
        np.testing.assert_array_equal(together[:, i], threshold.flags(errors[:, [i]], telemetry(values[:, i]))[:, 0])


def test_the_warm_ups_errors_may_be_missing():
    errors, values = case(5)
    for given in (errors[250:], np.where(np.arange(len(errors)) < 250, np.nan, errors)):
        np.testing.assert_array_equal(dynamic_threshold(given, values), CASES["alarms_5"])


@pytest.mark.parametrize("errors", [np.zeros(3000), np.full(3000, np.nan), np.ones(200), np.ones(300), np.ones(0)])
def test_nothing_to_flag(errors):
    assert dynamic_threshold(errors, np.arange(len(errors))).tolist() == [False] * len(errors)


def test_an_infinite_error_is_flagged():
    errors, values = case(7)
    errors[4000] = np.inf
    assert dynamic_threshold(errors, values)[4000]


def test_wrong_shapes():
    with pytest.raises(EsabenchError, match="one length"):
        dynamic_threshold(np.ones(5), np.ones(6))
    with pytest.raises(EsabenchError, match="each target"):
        Dynamic().flags(np.ones(9), telemetry(np.ones((9, 2))))
