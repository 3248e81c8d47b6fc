import re
import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import esabench
from esabench import EsabenchError, Telemetry
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.detectors.recommended import channel, statistics
from esabench.detectors.recommended.model import Recommended
from esabench.detectors.recommended.novelty import novelty
from esabench.intervals import Intervals
from tests.helpers import SECOND, SHARED, needs_real_data, telemetry, waves

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fitted(train, without=()):
    model = Recommended(without)
    model.fit(train)
    return model


def alarms(model, values, **options):
    """The first row of each alarm on the first target."""
    return list(Intervals.from_flags(model.score(telemetry(values, train=False, **options))[:, 0] > 1).starts)


def irregular(times, values, rows):
    samples = Samples(times, values.astype(np.float32), np.zeros(len(times), np.uint8))
    return Telemetry(Grid(0, SECOND, rows), {"c0": np.zeros(rows, np.float32)}, ["c0"], raw=lambda name: samples)


@pytest.fixture(scope="module")
def model():
    return fitted(telemetry(waves(3000)))


@pytest.mark.parametrize("fault", ["spike", "lasting shift", "stuck", "noisy", "faster"])
def test_a_fault_raises_one_alarm_on_its_own_channel(model, fault):
    values = waves(3000, 1)
    stretch = values[1500:1650, 0]
    if fault == "spike":
        stretch[0] += 3
    if fault == "lasting shift":
        values[1500:, 0] += 2
    if fault == "stuck":
        stretch[:] = stretch[0]
    if fault == "noisy":
        stretch += np.random.default_rng(0).normal(0, 0.2, len(stretch))
    if fault == "faster":
        stretch[:] = values[1500:1950:3, 0].copy()
    flags = model.score(telemetry(values, train=False)) > 1
    (start,) = alarms(model, values)
    assert 1500 <= start < 1560 and not flags[2000:].any() and not flags[:, 1:].any()


def test_an_anomaly_does_not_hide_its_repetition(model):
    values = waves(3000, 1)
    values[[500, 1300, 2100], 0] += 5
    assert alarms(model, values) == [500, 1300, 2100]


@pytest.mark.parametrize(
    ("trained", "row", "size", "found"),
    [(500, 500, 0.5, False), (500, 500, 5, True), (500, 5000, 0.5, True), (5000, 500, 0.5, True)],
)
def test_a_short_history_asks_for_a_larger_fault(trained, row, size, found):
    values = np.sin(np.arange(6000) * np.pi / 25)
    model = fitted(telemetry(values[:trained]))
    values[row] += size
    assert alarms(model, values) == ([row] if found else [])


def test_a_channel_that_becomes_too_easy_to_forecast_gives_evidence():
    rng = np.random.default_rng(0)
    model = fitted(telemetry(rng.uniform(-1, 1, 5000)), ["limits", "variation", "flat", "novelty"])
    values = rng.uniform(-1, 1, 2000)
    values[1000:1200] /= 100
    scores = model.score(telemetry(values, train=False))[:, 0]
    assert scores[:1000].max() < 0.2 and scores[1000:1200].max() > 0.5


def test_a_reversed_sawtooth_is_an_alarm_by_its_direction():
    values = np.arange(5000) % 10
    model = fitted(telemetry(values), ["limits", "flat", "forecast", "novelty"])
    values[1000:] = 9 - values[1000:]
    (start,) = alarms(model, values)
    assert 1000 < start < 1064


def test_the_median_against_brute_force():
    values = np.random.default_rng(0).normal(size=500).round(1)
    found = statistics.compute(values, np.zeros(500), np.zeros((3, 500)))
    medians = found[statistics.STATISTICS.index(statistics.Statistic("limits", "median", 64))]
    assert np.isnan(medians[:63]).all()
    np.testing.assert_allclose(medians[63:], np.median(sliding_window_view(values, 64), axis=1), 1e-6)


def test_a_slow_drift_is_followed():
    values = waves(9000)[:, 0] + np.arange(9000) / 2000
    assert alarms(fitted(telemetry(values[:2000])), values[2000:]) == []
    assert alarms(fitted(telemetry(values[:2000]), ["adaptation"]), values[2000:])


def test_labelled_training_samples_are_not_learned():
    train, codes, test = waves(3000)[:, 0], np.zeros(3000), waves(1000, 1)[:, 0]
    train[1000:1050] += 5
    codes[1000:1050] = 1
    test[500:550] += 5
    assert alarms(fitted(telemetry(train, codes)), test) == [500]
    assert alarms(fitted(telemetry(train)), test) == []


def test_a_step_is_an_alarm_only_without_its_command():
    rng = np.random.default_rng(0)
    on = np.repeat(np.arange(200) % 2, rng.integers(20, 60, 200))[:6000]
    steps = np.diff(on, prepend=0)
    values = np.c_[on + rng.normal(0, 0.01, 6000), steps > 0, steps < 0]
    train, test = telemetry(values[:4000], targets=1, telecommands=["c1", "c2"]), values[4000:].copy()
    assert alarms(fitted(train), test, targets=1) == []
    row = np.flatnonzero(test[:, 1])[10]
    test[row, 1] = 0
    assert alarms(fitted(train), test, targets=1) == [row]
    assert alarms(fitted(train, ["commands"]), test, targets=1) == []


def test_an_outage_and_a_spike_between_two_rows():
    times, values = np.arange(6000) * (SECOND // 2), waves(6000)[:, 0]
    model = fitted(irregular(times, values, 3000))
    values[1001] += 5
    kept = np.r_[:4001, 4200:6000]
    test = irregular(times[kept], values[kept], 3000)
    assert list(Intervals.from_flags(model.score(test)[:, 0] > 1).starts) == [501, 2002]
    assert model.sample_scores(test, "c0")[0][0] == times[1001]


def test_no_later_sample_changes_a_score():
    rng = np.random.default_rng(0)
    times, values = (rng.uniform(0.2, 1.8, 3000).cumsum() * SECOND).astype(np.int64), rng.standard_t(3, 3000)
    model = fitted(irregular(times[:300], values[:300], 300))
    whole = model.score(irregular(times, values, 3000))
    assert (whole > 1).any()
    for count in (1, 3, 30, 64, 65, 1001, 1002, 1003, 2500):
        known = -(-times[count] // SECOND)
        cut = model.score(irregular(times[:count], values[:count], 3000))
        np.testing.assert_allclose(cut[:known], whole[:known], 1e-5, 1e-6)


def test_chunks_leave_no_trace(monkeypatch):
    rng = np.random.default_rng(0)
    times = (rng.choice([0.1, 0.2, 2.7], 16_000).cumsum() * SECOND).astype(np.int64)
    values = rng.standard_t(3, 16_000)
    values[6140:6150] += 50
    model, test = fitted(irregular(times[:500], values[:500], 500)), irregular(times, values, 15_000)
    whole, rises = model.score(test), model.sample_scores(test, "c0")[0]
    monkeypatch.setattr(channel, "_CHUNK", 6144)
    np.testing.assert_allclose(model.score(test), whole, 1e-4, 1e-6)
    assert times[6140] in rises and list(model.sample_scores(test, "c0")[0]) == list(rises)


def test_working_memory_does_not_grow_with_the_test_length():
    model, extra = fitted(telemetry(waves(1000)[:, 0])), []
    for rows in (100_000, 400_000):
        test = irregular(np.arange(rows) * SECOND, waves(rows)[:, 0], rows)
        tracemalloc.start()
        scores = model.score(test)
        extra.append(tracemalloc.get_traced_memory()[1] - scores.nbytes)
        tracemalloc.stop()
    assert extra[1] - extra[0] < 300_000


@pytest.mark.parametrize("rows", [1, 2, 5, 40, 300])
@pytest.mark.parametrize("level", [0, 7, -1e30])
def test_a_constant_is_quiet_until_it_moves(rows, level):
    model, test = fitted(telemetry(np.full(rows, level))), np.full(2000, level, float)
    test[1500] = 3e38
    assert alarms(model, test) == [1500] and np.isfinite(model.score(telemetry(test, train=False))).all()


def test_a_channel_that_rarely_moves_is_quiet():
    values = np.full(20_000, 5)
    values[7::2000] = 6
    assert alarms(fitted(telemetry(values[:10_000])), values[10_000:]) == []


def test_novelty_against_brute_force():
    series = np.random.default_rng(0).normal(size=500)
    found = novelty(series[200:], series[:200], 20)
    squares = (series[200:, None] - sliding_window_view(series, 181)[:300]) ** 2
    sums = squares.reshape(75, 4, 181).sum(axis=1)
    np.testing.assert_allclose(found[0, 3::4], np.sqrt(sums.min(axis=1) / 4), 1e-4)
    for own, kept in zip(found[1:], [(15 / 17) ** 4, (63 / 65) ** 4]):
        faded = (1 - kept) * kept ** np.arange(74, -1, -1) @ sums / 4
        assert own[-1] == pytest.approx(np.sqrt(faded.min()), 1e-4)


@pytest.mark.slow
def test_the_checker_finds_no_look_ahead(cli):
    result = cli("check", "detector=recommended")
    verdicts = dict(re.findall(r"(R[2568])  \w+(?: \w+)* +(\w+)", result.out))
    assert result.code == 0 and verdicts == dict.fromkeys(["R2", "R5", "R6", "R8"], "yes")


def test_an_unknown_part_is_named():
    with pytest.raises(EsabenchError, match="novelty"):
        Recommended(["noveltie"])


@needs_real_data
def test_december_stays_quiet():
    mission = ["mission=custom", f"mission.path={SHARED}/real/mission1-december-2013", "mission.period=30s"]
    run = esabench.run("recommended", *mission, "mission.test_start=2013-12-20", "channels=full")
    assert run.metrics["false_alarms"] <= 2
