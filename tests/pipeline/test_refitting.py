"""Fitting again through the test span."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.network import Network
from esabench.errors import EsabenchError
from esabench.pipeline import refitting
from esabench.ranking.standings import standings
from esabench.report.figures.series import overview
from esabench.store.runs import all_runs
from esabench.thresholds import Fixed
from tests.helpers import SHARED, at, entries, needs_real_data, plug_in, waves, write_mission

REFIT = ["refit_every=100s", "refit_on=200s"]
SPY = f"""
    class Model:
        def fit(self, train):
            first = (train.grid.start - {pd.Timestamp(at(0)).value}) // 10**9
            if first + len(train) == 600 and os.environ.get("FAIL"):
                raise __import__("esabench").EsabenchError("no luck")
            labelled = np.flatnonzero(train.codes("a"))
            assert list(np.flatnonzero(train.raw("a").codes)) == list(labelled)
            print("fit", first, first + len(train), *(first + labelled))
        def score(self, test): return test.column("a") * 0
"""


def drifting():
    """The level rises for good at row 450, and there is an anomaly at row 900."""
    values = np.random.default_rng(0).uniform(-1, 1, 1000)
    values[450:] += 10
    values[900:905] += 6
    return write_mission({"a": values}, [("spike", "a", 900, 904)], test_start=300)


def rows_of(run):
    alarms = run.table("alarms")[["start", "end"]]
    return ((alarms - pd.Timestamp(at(0))) / pd.Timedelta("1s")).to_numpy().tolist()


def fits(capsys):
    lines = [line.split()[1:] for line in capsys.readouterr().out.splitlines() if line.startswith("fit ")]
    return [list(map(int, line)) for line in lines]


def test_a_refitted_detector_falls_quiet_after_a_change_of_level_and_finds_a_later_anomaly(cli):
    keys = drifting()
    once, again = (esabench.run("global_std3", *keys, *more) for more in ([], [*REFIT, "keep_model=true"]))
    assert rows_of(once) == [[450, 1000]] and rows_of(again) == [[450, 500], [900, 905]]
    assert once.metrics["event_f"] < 0.3 and again.metrics["event_f"] > 0.5
    pd.testing.assert_frame_equal(again.scores()[:100], once.scores()[:100])
    assert np.array_equal(again.model().score(again.telemetry())[600:], again.scores()[600:])  # The last fit is kept.
    model = GlobalStd()
    assert rows_of(esabench.run(model, *keys, *REFIT, threshold=Fixed(3))) == rows_of(again)
    assert np.array_equal(model.score(again.telemetry())[600:], again.scores()[600:])

    for frame in (esabench.results(), esabench.leaderboard()):
        assert sorted(frame["refit_every"].fillna("")) == ["", "100s", "100s"]
    report = cli("report")
    assert report.out.count("refitted every 100s") == 2 and "seen the earlier test rows" in report.page.read_text()
    figure = overview(standings(all_runs(Path("results")))[0])["overTime"]
    row = next(row for row in figure["rows"] if row["label"] == "global_std3 refit_every=100s refit_on=200s")
    assert figure["events"] == [0, 0, 0, 0, 1] and row["falseAlarms"] == [0, 1, 0, 0, 0]
    precision = 1 - 1 / 136  # The alarm outlasts the label by one of the last period's nominal seconds.
    assert row["f"] == [None] * 4 + [pytest.approx(1.25 * precision / (0.25 * precision + 1), abs=1e-4)]


def test_a_refit_gets_only_what_was_known_and_is_cached(capsys, monkeypatch):
    labels = [("past", "a", 398, 399), ("under_way", "a", 498, 501), ("later", "a", 650, 651)]
    labels += [("in_two_parts", "a", 480, 480), ("in_two_parts", "a", 520, 520)]
    keys = write_mission({"a": np.arange(700.0)}, labels, test_start=300)
    plug_in("spy", SPY)
    monkeypatch.setattr("esabench.pipeline.cached_detection.SupervisionProbe.of_model", lambda *_: False)

    def run(*more):
        return esabench.run("spy", *keys, *more, config_dir="plugs")

    monkeypatch.setenv("FAIL", "yes")
    with pytest.raises(EsabenchError, match=r"refit at .*00:10:00 failed: .*no luck"):
        run(*REFIT)
    assert fits(capsys) == [[0, 300], [200, 400, 398, 399], [300, 500, 398, 399]]
    monkeypatch.delenv("FAIL")
    run(*REFIT)
    assert fits(capsys) == [[400, 600, 480, 498, 499, 500, 501, 520]]
    run(*REFIT, "post.hold=5s"), run()
    assert fits(capsys) == []
    run("refit_every=250s")
    assert fits(capsys) == [[0, 550, 398, 399, 480, 498, 499, 500, 501, 520]]


def test_the_joints_between_fits_do_not_show(monkeypatch):
    """A detector that learns nothing, and reads rows on both sides, gives the alarms of a single fit."""
    monkeypatch.setattr(refitting, "CONTEXT_ROWS", 4)
    keys = write_mission({"a": np.random.default_rng(0).normal(size=600)}, [("e", "a", 400, 410)])
    source = """
        class Model:
            rows_read_ahead = 2
            def fit(self, train): pass
            def score(self, test): return np.convolve(test.column("a"), np.ones(5) / 4, "same")
    """
    plug_in("smooth", source)
    keys += ["post.merge_gap=4s", "post.min_length=2s"]
    once, again = (esabench.run("smooth", *keys, *more, config_dir="plugs") for more in ([], ["refit_every=33500ms"]))
    assert len(rows_of(once)) > 5 and rows_of(again) == rows_of(once)
    pd.testing.assert_frame_equal(again.scores(), once.scores())
    assert again.record["look_ahead"] == once.record["look_ahead"] and again.folder != once.folder


@pytest.mark.parametrize(
    "keys",
    [
        ["sliding_distance", "detector.model.window=5", "detector.model.history=20"],
        pytest.param(["windowed_iforest"], marks=pytest.mark.slow),
        pytest.param(["recommended", "threshold=fixed", "threshold.level=0"], marks=pytest.mark.slow),
    ],
)
def test_a_refit_begins_with_full_windows_on_a_slow_channel(keys, monkeypatch):
    monkeypatch.setattr(refitting, "CONTEXT_ROWS", 4)
    values = np.where(np.arange(1500) % 3, np.nan, np.random.default_rng(0).normal(size=1500))
    mission = write_mission({"a": values}, [("e", "a", 1400, 1410)], test_start=600)
    scores = esabench.run(keys[0], *mission, *keys[1:], "refit_every=450s").scores()[450:480]
    assert len(scores) == 30 and (scores.notna() & (scores != 0)).all(axis=None)


@pytest.mark.slow
def test_a_learned_threshold_resumes_without_caching_each_refits_training_scores(monkeypatch):
    keys = ["global_std3", *drifting(), "threshold=contamination", "refit_every=250s"]
    run = esabench.run(*keys)
    assert sum(entry.name.endswith("-training") for entry in entries("scores")) == 1
    assert rows_of(esabench.run(*keys, "threshold.share=0.3")) != rows_of(run)
    monkeypatch.setattr(GlobalStd, "fit", lambda *_: 1 / 0)
    assert rows_of(esabench.run(*keys, "post.min_length=1s")) == rows_of(run) != []


@pytest.mark.slow
def test_an_ensemble_refits_each_member():
    keys = [*drifting(), *REFIT]
    both = esabench.run("ensemble", *keys, "detector.model.members=[global_std3,global_std5]", "detector.model.votes=2")
    assert rows_of(both) == rows_of(esabench.run("global_std5", *keys)) == [[450, 500], [900, 905]]


@pytest.mark.slow
def test_a_network_is_trained_once_for_each_fit_and_resumes_after_an_interruption(monkeypatch):
    keys = write_mission(dict(zip("abc", waves(1600).T)), [("e", "a", 1400, 1410)], test_start=700)
    keys = ["tcn", *keys, "detector.model.window=16", "max_epochs=2", "max_steps=2", "device=cpu", "refit_every=300s"]
    whole = esabench.run(*keys, "paths.data=other", "paths.results=other_results")
    fit, lengths = Network.fit, []

    def interrupted(self, train):
        lengths.append(len(train))
        if lengths == [700, 1000, 1300]:
            raise KeyboardInterrupt
        fit(self, train)

    monkeypatch.setattr(Network, "fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        esabench.run(*keys)
    pd.testing.assert_frame_equal(esabench.run(*keys).scores(), whole.scores())
    assert lengths == [700, 1000, 1300, 1300]


@pytest.mark.slow
@needs_real_data
def test_recommended_still_finds_a_real_event_when_it_is_refitted():
    keys = [f"mission.path={SHARED / 'real/smap-msl/E-1'}", "mission.period=60s", "mission.test_start=2018-01-01"]
    once, again = (esabench.run("recommended", "mission=custom", *keys, *more) for more in ([], ["refit_every=1d"]))
    assert again.metrics["event_f"] >= once.metrics["event_f"] > 0


def test_an_interval_beyond_the_test_span_gets_a_warning():
    assert "is fitted only once" in str(esabench.run("global_std3", *drifting(), "refit_every=1h").warnings)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["refit_on=1h"], "add refit_every"),
        (["refit_every=30"], "not a duration"),
        (["refit_every=1ms"], "refit_every is shorter than the 1 s"),
        (["refit_every=1min", "refit_on=0s"], "refit_on is shorter"),
    ],
)
def test_bad_settings_are_refused(keys, message):
    with pytest.raises(EsabenchError, match=message):
        esabench.run("global_std3", *drifting(), *keys)
