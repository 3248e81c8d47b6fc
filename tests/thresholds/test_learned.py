"""The thresholds that learn their levels, swapping one in, and ensembles."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import esabench
from esabench.detectors.global_std import GlobalStd
from esabench.detectors.hbos import Hbos
from esabench.intervals import Intervals
from esabench.store.runs import all_runs
from esabench.thresholds import Calibrated, Contamination, PeaksOverThreshold, PerChannel
from esabench.thresholds.calibrated import lowest_level
from tests.helpers import at, entries, plain_mission, scoring, telemetry, write_mission

NEW = ["per_channel", "calibrated", "pot"]


def within_reach(name):
    """The keys of a rate that a few minutes of rows can support."""
    return ["threshold.per=10min"] if name == "calibrated" else []


def fitted(threshold, scores, codes=None):
    threshold.fit(telemetry(scores, codes), scores)
    return threshold


def test_each_channel_gets_a_level_on_its_own_scale():
    scores = np.linspace(0, 1, 1001)[:, None] * [1, 1000, 1]
    levels = fitted(PerChannel(quantile=0.9, margin=0.5, given={"c2": 7}), scores).levels
    np.testing.assert_allclose(levels, [1.1, 1100, 7])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [PerChannel, PeaksOverThreshold, lambda: Calibrated(per="100s", per_channel=True)])
def test_labels_gaps_and_channels_that_rarely_move_do_not_mislead(kind):
    scores = np.stack([np.random.default_rng(0).uniform(size=5000), np.zeros(5000)], 1)
    codes = np.zeros(scores.shape)
    scores[100:200, 0], codes[100:200, 0], scores[:10], scores[2500, 1] = np.inf, 1, np.nan, 1
    threshold = fitted(kind(), scores, codes)
    assert threshold.flags(np.array([[0.5, 0], [3, 3], [np.nan, np.nan]]), None).tolist() == [[0, 0], [1, 1], [0, 0]]


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(0, 5))
def test_the_lowest_level_against_counting_alarms(values, alarms):
    scores = np.array(values, float)
    levels = [level for level in sorted({*values, np.median(scores)}) if level >= np.median(scores)]
    fits = [len(Intervals.from_flags(scores > level)) <= alarms for level in levels]
    assert lowest_level(scores, alarms) == next(level for i, level in enumerate(levels) if all(fits[i:]))


def test_a_calibrated_level_keeps_its_rate_on_new_rows():
    rng, counts = np.random.default_rng(0), []
    for _ in range(200):
        threshold = fitted(Calibrated(false_alarms=2, per="1000s"), rng.normal(size=2000))
        counts.append(len(Intervals.from_flags(threshold.flags(rng.normal(size=10_000), None))))
    assert np.mean(counts) == pytest.approx(20, rel=0.12)


def test_the_model_never_sees_the_held_out_rows():
    class Remembers:
        def fit(self, train):
            self.last = train.times[-1]

        def score(self, test):
            return (test.times > self.last) * (1 + np.abs(test.column("b")))

    model, threshold = Remembers(), Calibrated(per="100s", held_out=0.5)
    esabench.run(model, *plain_mission(), threshold=threshold)
    assert model.last == pd.Timestamp(at(149)) and 1.9 < threshold.levels[0] <= 2


def test_peaks_over_threshold_reaches_beyond_the_scores_seen():
    scores = np.random.default_rng(0).exponential(size=200_000)
    assert fitted(PeaksOverThreshold(risk=1e-7), scores).levels[0] == pytest.approx(-np.log(1e-7), rel=0.1)


def test_contamination_without_labels_has_a_stated_default(capfd):
    scores = np.arange(10_000.0)
    assert fitted(Contamination(), scores).flags(scores, None).sum() == 10
    assert "top 0.1%" in capfd.readouterr().err
    assert not fitted(Contamination(unlabelled_share=0), scores).flags(scores, None).any()


@pytest.mark.parametrize("name", NEW)
@pytest.mark.slow
def test_a_swapped_threshold_passes_the_checks(name):
    table = esabench.check("global_std3", threshold=name).set_index("title")
    assert "FAILS" not in set(table["verdict"]) and table.loc["online", "verdict"] == "yes"


def test_swapping_reuses_the_scores_but_for_held_out_rows(cli):
    keys = [*plain_mission(), "detector=global_std5"]
    assert cli("run", "-m", *keys, "threshold=null,per_channel,pot").code == 0
    assert len(entries("scores")) == 2  # Of the test rows, and of the training rows.
    assert cli("run", *keys, "threshold=calibrated", "threshold.per=1min", "detector.threshold.held_out=0.4").code == 0
    assert len(entries("scores")) == 4
    results = esabench.results()
    assert set(results["detected_events"]) == {1}
    calibrated = "calibrated threshold.per=1min threshold.held_out=0.4"
    swapped = {f"global_std5 threshold={kind}" for kind in ("per_channel", "pot", calibrated)}
    assert set(results["label"]) == {"global_std5", *swapped}


def test_no_threshold_depends_on_the_test_labels():
    columns, alarms = {"a": np.random.default_rng(0).normal(size=2000)}, []
    for folder, labels in (("one", [("e", "a", 1200, 1700)]), ("two", [("e", "a", 1900, 1901)])):
        keys = write_mission(columns, labels, folder)
        runs = [esabench.run("global_std3", *keys, *within_reach(name), threshold=name) for name in NEW]
        alarms.append([run.table("views")["level"][0] for run in runs])
    assert alarms[0] == alarms[1] and np.isfinite(alarms[0]).all()


def test_a_benchmark_swaps_for_all_or_for_one_but_never_for_chance(cli):
    keys = ["detectors=[hbos,pcc]", "chance=[random]", "threshold=pot", "overrides.pcc.threshold=per_channel"]
    assert cli("benchmark", *plain_mission(), *keys).code == 0
    used = {run.detector: run.config["detector"]["threshold"]["_target_"] for run in all_runs(Path("results"))}
    assert {name: target.rpartition(".")[2] for name, target in used.items()} == {
        "hbos": "PeaksOverThreshold",
        "pcc": "PerChannel",
        "random": "Contamination",
    }


def test_an_object_takes_a_threshold_by_name():
    run = esabench.run(GlobalStd(), *plain_mission(), "threshold.level=9", threshold="fixed")
    assert run.table("views")["level"][0] == 9


@pytest.mark.parametrize(
    ("keys", "phrase"),
    [
        (["threshold=pots"], "Did you mean 'pot'"),
        (["threshold=3"], "threshold=fixed threshold.level=3"),
        (["threshold=pot", "threshold.level=3"], "Unknown key"),
        (["threshold=calibrated", "threshold.per=often"], "not a duration"),
        (["threshold=per_channel", "threshold.given={z:1}"], "Unknown target 'z'"),
        (["detector=ensemble", "detector.model.votes=4"], "from 1 to 3"),
        (["detector=ensemble", "detector.model.members=[hboss]"], "Unknown detector 'hboss'"),
        (["detector=ensemble", "detector.model.members=[ensemble]"], "its own member"),
        (["detector=ensemble", "detector.model.members=[]"], "needs a list"),
    ],
)
def test_mistakes_get_one_line(cli, keys, phrase):
    assert cli("run", *plain_mission(), *keys).refused(phrase)


@pytest.mark.parametrize(("votes", "rows"), [("any", (10, 50)), (2, (20, 40)), ("all", (25, 30))])
def test_an_ensemble_counts_votes(cli, votes, rows):
    for name, (first, stop) in {"p": (10, 30), "q": (20, 40), "r": (25, 50)}.items():
        flags = scoring(name, f"np.isin(np.arange(len(test)), range({first}, {stop})) * 1.0")
    keys = ["detector=ensemble", "detector.model.members=[p,q,r]", f"detector.model.votes={votes}"]
    run = esabench.run(*keys[:1], *plain_mission(), *keys[1:], config_dir=flags[1])
    assert run.table("alarms")[["start", "end"]].to_numpy().tolist() == [
        [pd.Timestamp(at(300 + n)).value for n in rows]
    ]


@pytest.mark.slow
def test_an_ensemble_reuses_its_members_and_notices_their_edits(cli, monkeypatch):
    keys = [*scoring("voter", "np.zeros((len(test), 2))"), *plain_mission()]
    assert cli("benchmark", *keys, "detectors=[global_std5,hbos,voter]", "chance=false").code == 0
    for kind in (GlobalStd, Hbos):
        monkeypatch.setattr(kind, "fit", lambda *_: pytest.fail("a member was fitted again"))

    def alarms(members):
        result = cli("run", *keys, "detector=ensemble", f"detector.model.members=[{members}]")
        return pd.read_parquet(result.out.split("Run: ")[1].strip() + "/alarms.parquet")

    assert list(alarms("global_std5,voter")["channel"]) == ["a"]
    assert alarms("global_std5,hbos")["channel"].isna().all()
    assert "ensemble model.members=[global_std5,hbos]" in set(esabench.results()["label"])
    scoring("voter", "np.ones((len(test), 2)) * 2")
    assert list(alarms("global_std5,voter")["channel"]) == ["a", "b"]


@pytest.mark.slow
def test_an_ensemble_passes_the_checks_and_looks_as_far_ahead_as_its_members():
    table = esabench.check("ensemble", "detector.model.members=[global_std5,windowed_iforest]").set_index("title")
    assert "FAILS" not in set(table["verdict"]) and table.loc["declared look-ahead", "detail"] == "8 rows"


def test_a_swapped_threshold_is_for_an_ensembles_members():
    keys = ["detector.model.members=[global_std3,global_std5]", "threshold=fixed", "threshold.level=2"]
    run = esabench.run("ensemble", *plain_mission(), *keys)
    assert [member["threshold"]["level"] for member in run.config["detector"]["model"]["members"]] == [2, 2]
    assert run.metrics["event_f"] == 1
    esabench.run("ensemble", *plain_mission(), keys[0], "threshold=pot")
    assert "ensemble model.members=[global_std3 threshold=pot,global_std5 threshold=pot]" in set(
        esabench.results()["label"]
    )
