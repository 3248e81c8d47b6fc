import re
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import esabench
from esabench import EsabenchError, Telemetry
from esabench.checker import scene
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.detectors.recommended import channel, relations, statistics
from esabench.detectors.recommended.model import Recommended
from esabench.detectors.recommended.novelty import Novelty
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


def test_the_samples_scores_are_the_same_before_and_after_scoring_and_never_another_fits(model):
    values = waves(3000, 1)
    values[1500, 0] += 3
    test = telemetry(values, train=False)
    before = [model.sample_scores(test, name) for name in test.targets]
    model.score(test)
    np.testing.assert_equal([model.sample_scores(test, name) for name in test.targets], before)
    trained_on_the_spike = fitted(telemetry(values))
    assert len(before[0][0]) and not len(trained_on_the_spike.sample_scores(test, "c0")[0])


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
    [(500, 500, 0.35, False), (500, 500, 5, True), (500, 5000, 0.35, True), (5000, 500, 0.35, True)],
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
    values[[0, 200, 210]] = np.nan
    np.testing.assert_allclose(statistics._medians(values, 64), np.median(sliding_window_view(values, 64), axis=1))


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
    assert list(Intervals.from_flags(model.score(test)[:, 0] > 1).starts) == [501, 2051]
    assert model.sample_scores(test, "c0")[0][0] == times[1001]


@pytest.mark.parametrize(("lost", "expected"), [(95, []), (105, [1101])])
def test_only_a_silence_of_a_hundred_intervals_is_an_outage(lost, expected):
    times, values = np.arange(3000) * SECOND, np.ones(3000)
    model = fitted(irregular(times, values, 3000))
    kept = np.r_[:1001, 1001 + lost : 3000]
    scores = model.score(irregular(times[kept], values[kept], 3000))
    assert list(Intervals.from_flags(scores[:, 0] > 1).starts) == expected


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
    monkeypatch.setattr(channel, "CHUNK", 6143)
    np.testing.assert_array_equal(model.score(test), whole)
    assert times[6140] in rises and list(model.sample_scores(test, "c0")[0]) == list(rises)


def alarmed_targets(model, values, **options):
    return list(np.flatnonzero((model.score(telemetry(values, train=False, **options)) > 1).any(axis=0)))


def related(rows, seed):
    return scene.Scene.nominal(rows, seed).values[:, :6].copy()


@pytest.mark.parametrize("fault", ["mirrored", "late", "on its own"])
def test_a_broken_relation_names_its_channel(fault):
    train, test = telemetry(related(6000, 2)), related(2000, 3)
    model = fitted(train)
    assert alarmed_targets(model, test) == []
    other = {"mirrored": -test, "late": np.roll(test, 15, axis=0), "on its own": related(2000, 4)}[fault]
    blend = np.interp(np.arange(2000), [1000, 1040, 1160, 1200], [0, 1, 1, 0])
    test[:, 4] += blend * (other[:, 4] - test[:, 4])
    flags = model.score(telemetry(test, train=False)) > 1
    row, first_named = np.argwhere(flags)[0]
    assert 1000 < row < 1060 and first_named == 4 and flags[:, 4].sum() > 2 * np.delete(flags, 4, 1).sum(axis=0).max()
    assert alarmed_targets(fitted(train, ["relations"]), test) == []


def test_many_targets_are_related_in_groups(monkeypatch):
    monkeypatch.setattr(relations, "_MOST_TARGETS", 4)
    values = related(1000, 2)
    values[:, 1] = 7
    groups = [each.targets for each in relations.fit_relations(telemetry(values))]
    assert groups == [["c0", "c2"], ["c3", "c4", "c5"]]


def test_a_rare_step_of_one_channel_is_no_broken_relation():
    values = np.c_[related(12_000, 2), np.arange(12_000) // 2500 % 2]
    assert alarmed_targets(fitted(telemetry(values[:6000])), values[6000:]) == []


@pytest.mark.parametrize(
    ("announced", "sent", "size", "rows", "is_quiet"),
    [
        (True, True, -9, 70, True),
        (True, False, -9, 70, False),
        (True, True, -30, 70, False),
        (True, True, 9, 70, False),
        (True, True, -9, 200, False),
        (False, False, -9, 70, True),
        (False, False, -3, 70, False),
        (False, False, -9, 200, False),
    ],
)
def test_a_labelled_rare_event_may_recur(announced, sent, size, rows, is_quiet):
    train, test = (np.c_[waves(3000, seed)[:, 0], np.zeros(3000)] for seed in (0, 1))
    codes = np.zeros(train.shape)
    train[1000:1060, 0] -= 10
    train[997, 1], codes[1000:1060, 0] = announced, 2
    test[1510 : 1510 + rows, 0] += size
    test[1505, 1] = sent
    test[2500, 0] += 5
    options = {"targets": 1, "telecommands": ["c1"]}
    *during, later = alarms(fitted(telemetry(train, codes, **options)), test, **options)
    assert later == 2500 and len(during) == (not is_quiet)
    assert alarms(fitted(telemetry(train, codes, **options), ["rare_events"]), test, **options) == [1510, 2500]


def test_a_command_without_an_effect_is_not_used():
    rng = np.random.default_rng(0)
    sent = rng.random((4000, 2)) < 0.02
    values = np.c_[sent[:, 0] + rng.normal(0, 0.1, 4000), sent]
    assert fitted(telemetry(values, targets=1))._channels["c0"].commands == ["c1"]


def test_batches_leave_no_trace():
    rng, test = np.random.default_rng(0), scene.test(1500).with_rare_events([slice(300, 360)])
    whole = test.with_anomalies([slice(900, 960)]).telemetry(labelled=False)
    raw = {name: whole.raw(name) for name in whole.targets}
    raw["channel_4"] = Samples(raw["channel_4"].times[1::2] - 5, raw["channel_4"].values[1::2])

    def batch(first, stop):
        part = whole[first:stop]

        def read(name):
            is_new = (raw[name].times > part.grid.start - part.grid.period) & (raw[name].times <= part.grid.end)
            return Samples(raw[name].times[is_new], raw[name].values[is_new])

        columns = {name: part.column(name) for name in part.columns}
        return Telemetry(part.grid, columns, part.targets, part.telecommands, raw=read)

    model, state = fitted(scene.training().telemetry(labelled=True), ["silence"]), {}
    cuts = np.unique([0, 1, 298, 299, 300, 301, 302, 901, 902, 1500, *rng.integers(1500, size=20)]).tolist()
    found = [model.score_next(batch(first, stop), state)[0] for first, stop in pairwise(cuts)]
    expected = model.score(batch(0, 1500))
    np.testing.assert_array_equal(np.concatenate(found), expected)
    assert (expected[900:960, 2] > 1).all() and not (expected[290:420] > 1).any()


def test_working_memory_does_not_grow_with_the_test_length():
    model, extra = fitted(telemetry(waves(1000)[:, 0])), []
    for rows in (100_000, 400_000):
        test = irregular(np.arange(rows) * SECOND, waves(rows)[:, 0], rows)
        tracemalloc.start()
        scores = model.score(test)
        extra.append(tracemalloc.get_traced_memory()[1] - scores.nbytes - rows)  # A byte a row marks the rare events.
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
    found = Novelty(series[:200], 20).advance(series[200:])
    squares = (series[200:, None] - sliding_window_view(series, 181)[:300]) ** 2
    sums = squares.reshape(75, 4, 181).sum(axis=1)
    np.testing.assert_allclose(found[0, 3::4], np.sqrt(sums.min(axis=1) / 4), 1e-4)
    for own, kept in zip(found[1:], [(15 / 17) ** 4, (63 / 65) ** 4]):
        faded = (1 - kept) * kept ** np.arange(74, -1, -1) @ sums / 4
        assert own[-1] == pytest.approx(np.sqrt(faded.min()), 1e-4)


@pytest.mark.slow
def test_the_checker_finds_every_requirement_met(cli):
    result = cli("check", "detector=recommended")
    verdicts = dict(re.findall(r"(R[1-9])  [\w']+(?: [\w']+)* +(\w+)", result.out))
    assert result.code == 0 and verdicts == {f"R{number}": "yes" for number in range(1, 10)}


def test_an_unknown_part_is_named():
    with pytest.raises(EsabenchError, match="novelty"):
        Recommended(["noveltie"])


@needs_real_data
def test_december_stays_quiet():
    mission = ["mission=custom", f"mission.path={SHARED}/real/mission1-december-2013", "mission.period=30s"]
    run = esabench.run("recommended", *mission, "mission.test_start=2013-12-20", "channels=full")
    assert run.metrics["false_alarms"] <= 2
