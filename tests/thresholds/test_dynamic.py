import numpy as np
import pandas as pd
import pytest

from esabench import EsabenchError
from esabench.config.composing import Configs
from esabench.pipeline.job import Job
from esabench.thresholds import Dynamic, dynamic_threshold
from esabench.thresholds.dynamic import DynamicLevels, _Judge, _smoothed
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


def test_the_smoothing_is_that_of_pandas_to_the_last_bit():
    errors = np.random.default_rng(0).exponential(size=3000).round(1)
    errors[[0, 1, *range(500, 700)]] = np.nan
    np.testing.assert_array_equal(_smoothed(errors, np.nan, 1.0)[0], pd.Series(errors).ewm(span=105).mean())


def test_the_flags_do_not_depend_on_how_the_rows_are_cut():
    for i in range(20):
        errors, values = (part.astype(np.float64) for part in case(i))
        cuts = np.unique(np.random.default_rng(i).integers(1, len(values), 30))
        judge, parts = _Judge(0.0, 250), list(zip(np.split(errors, cuts), np.split(values, cuts)))
        flags = [judge.flags(*part, goes_on=part is not parts[-1]) for part in parts]
        np.testing.assert_array_equal(np.concatenate(flags), CASES[f"alarms_{i}"], f"series {i}")


@pytest.mark.parametrize("threshold", [Dynamic(), Dynamic(0.05 / 7, 0)])
def test_the_levels_that_figures_draw_explain_every_alarm(threshold):
    """Each flag lies within 100 rows of an error beyond a level. Without pruning, such an error would be flagged."""
    flagged = beyond = unflagged = 0
    for i in (5, 12, 17):
        errors, values = (part[:6000] for part in case(i))
        flags = dynamic_threshold(errors, values, threshold.min_error, threshold.warm_up)
        smoothed, upper, lower = DynamicLevels(threshold, errors, values).in_buckets(np.arange(len(values) + 1))
        is_beyond = (smoothed >= upper) | (smoothed <= lower)
        assert not (flags & (np.convolve(is_beyond, np.ones(201), "same") == 0)).any()
        flagged, beyond, unflagged = (
            flagged + flags.sum(),
            beyond + is_beyond.sum(),
            unflagged + (is_beyond & ~flags).sum(),
        )
    assert flagged > 200 and unflagged < beyond / 2
