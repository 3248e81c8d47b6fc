"""A stored run's scores, model, events and figure; the settings in results(); listing and deleting runs."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.detectors.global_std import GlobalStd
from esabench.thresholds import Fixed
from tests.helpers import at, plain_mission, plug_in, scoring, write_mission

SIZES = "np.abs(test.block(test.targets).T)"


def test_telemetry_as_a_frame_and_in_slices():
    train, test = esabench.load(*plain_mission())
    frame = test.to_frame()
    assert list(frame) == ["a", "b"] and frame.index[0] == pd.Timestamp(at(300))
    pd.testing.assert_frame_equal(test[at(449.5) : at(460)].to_frame(), frame[at(450) : at(460)])
    part = train[pd.Timestamp(at(155), tz="UTC") :]
    assert (
        part.labelled().sum() == 6
        and part.raw("a").times[0] == part.grid.start
        and len(part.raw("a").codes) == len(part)
    )
    assert len(test["1999-01-01":"2100-01-01"]) == 300 and len(test[-5:]) == 5 and "<table" in test._repr_html_()
    with pytest.raises(esabench.EsabenchError, match="No row lies in that span"):
        test[: at(10)]


@pytest.mark.parametrize("clears_the_cache", [False, True])
def test_an_opened_run_has_its_scores_model_and_events(clears_the_cache):
    keys = plain_mission()
    folder = esabench.run("global_std5", *keys).folder
    if clears_the_cache:
        shutil.rmtree("data/cache")
    run, test = esabench.open_run(folder), esabench.load(*keys)[1]
    assert isinstance(run, esabench.Run) and run.events()["detected"].tolist() == [True]
    assert run.scores().index.equals(test.to_frame().index) and list(run.scores()) == ["a", "b"]
    np.testing.assert_array_equal(run.scores(), run.model().score(test))
    assert (run.scores()["a"] > 5).sum() == 10 and "global_std5" in run._repr_html_() and "1 of 1 events" in repr(run)


def test_an_object_has_its_scores_too_and_its_model_only_if_kept():
    model, keys = GlobalStd(), plain_mission()
    run = esabench.run(model, *keys, threshold=Fixed(5))
    assert run.model() is model and esabench.open_run(run.folder).scores().equals(run.scores())
    with pytest.raises(esabench.EsabenchError, match="keep_model=true"):
        esabench.open_run(run.folder).model()
    esabench.run(GlobalStd(), *keys, "keep_model=true", threshold=Fixed(5))
    esabench.run(GlobalStd(), *keys, threshold=Fixed(5))
    shutil.rmtree("data/cache")
    assert esabench.open_run(run.folder).scores().equals(run.scores())


def test_nothing_of_other_code_or_data_is_passed_off_as_the_runs():
    scoring("mine", SIZES)
    run = esabench.run("mine", *plain_mission(), config_dir="plugs")
    scores = run.scores()
    scoring("mine", f"2 * {SIZES}")
    assert esabench.open_run(run.folder).scores().equals(scores)
    shutil.rmtree("data/cache")
    with pytest.raises(esabench.EsabenchError, match=r"mine\.py is not as it was"):
        esabench.open_run(run.folder, config_dir="plugs").scores()
    assert esabench.open_run(run.folder, trust=True).scores().equals(scores)
    assert esabench.run("mine", *plain_mission(), config_dir="plugs").scores().equals(2 * scores)

    Path("mission/labels.csv").write_text("ID,Channel,StartTime,EndTime\n")
    with pytest.raises(esabench.EsabenchError, match="has changed since the run"):
        esabench.open_run(run.folder).plot()


def test_a_model_that_does_not_repeat_itself_is_not_made_again():
    scoring("mine", "np.random.default_rng().uniform(size=len(test))")
    run = esabench.run("mine", *plain_mission(), config_dir="plugs")
    with pytest.raises(esabench.EsabenchError, match="does not repeat"):
        run.model()


def test_the_figure_shows_the_span_the_threshold_and_the_spike():
    run = esabench.run("global_std5", *plain_mission())
    figure = run.plot(event="e2")
    telemetry, scores, alarms = figure.axes
    assert [panel.get_ylabel() for panel in figure.axes] == ["a", "score", "alarms"]
    assert telemetry.lines[0].get_ydata().max() > 29 and list(scores.lines[-1].get_ydata()) == [5, 5]
    assert np.diff(alarms.get_xlim())[0] * 86400 == pytest.approx(130, abs=0.01)
    assert {text.get_text() for text in figure.legends[0].get_texts()} == {
        "anomaly",
        "score of a",
        "threshold",
        "alarm",
    }
    assert len(run.plot(at(310), at(320), channels=["a", "b"]).axes) == 4 and figure._repr_png_()[1:4] == b"PNG"
    with pytest.raises(esabench.EsabenchError, match="Unknown event"):
        run.plot(event="e9")


def test_a_run_keeps_its_source_its_commit_and_the_versions():
    plug_in("mine", "from parts.helper import Model")
    Path("plugs/parts").mkdir()
    Path("plugs/parts/helper.py").write_text(
        f"import numpy as np\nclass Model:\n def fit(s, t): pass\n def score(s, test): return {SIZES}\n"
    )
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "plugs"], ["commit", "-qm", "Add a plug-in"]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.run([*git, "rev-parse", "HEAD"], capture_output=True, text=True).stdout.strip()
    run = esabench.run("mine", *plain_mission(), config_dir="plugs")
    assert run.record["git"] == {"commit": commit, "dirty": False}
    assert (run.folder / "source/parts/helper.py").read_bytes() == Path("plugs/parts/helper.py").read_bytes()
    assert f"numpy=={np.__version__}" in (run.folder / "requirements.txt").read_text().splitlines()
    scoring("mine", SIZES)
    assert esabench.run("mine", *plain_mission(), config_dir="plugs").record["git"]["dirty"]


def test_results_have_a_column_for_each_setting_that_varies(cli):
    keys = [*plain_mission(), "detector=hbos"]
    cli("run", "-m", *keys, "detector.model.n_bins=5,9", "post.hold=null,3s")
    cli("run", *keys[:-1], "detector=global_std3")
    results = esabench.results()
    assert [name for name in results if "." in name] == ["post.hold", "detector.model.n_bins"]
    assert results.groupby("detector.model.n_bins")["post.hold"].count().to_dict() == {5: 1, 9: 1}


@pytest.mark.parametrize(("answer", "left"), [("y\n", ["global_std3"]), ("\n", None), ("no\n", None), ("", None)])
def test_runs_are_deleted_only_after_being_shown_and_confirmed(cli, monkeypatch, answer, left):
    cli("run", "-m", *plain_mission(), "detector=hbos,global_std3")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    result = cli("runs", "detector=hb*", "delete=true")
    assert "1 of 2 runs" in result.out and "/hbos-" in result.out and "global_std3" not in result.out
    assert sorted(esabench.results()["detector"]) == (left or ["global_std3", "hbos"]) and result.code == (
        0 if left else 1
    )


def test_runs_lists_superseded_ones_and_refuses_a_misspelt_filter(cli):
    for factor in (1, 2):
        cli("run", *scoring("mine", f"{factor} * {SIZES}"), *plain_mission(), "detector=mine")
    assert "ok, superseded" in cli("runs", "superseded=true").out
    assert "1 superseded runs" in cli("runs", "superseded=false", "delete=true").out
    assert "No run passes" in cli("runs", "status=failed").out
    assert cli("runs", "detector=mien", "delete=true").refused("Did you mean 'mine'")
    assert len(esabench.results(superseded=True)) == 2


def test_an_object_that_was_fitted_again_is_no_longer_the_runs_model():
    model, keys = GlobalStd(), plain_mission()
    first, second = esabench.run(model, *keys), esabench.run(model, *keys, f"mission.test_start={at(100)}")
    assert second.model() is model and len(second.telemetry()["2020-01-01":"2020-01-01"]) == 500
    with pytest.raises(esabench.EsabenchError, match="fitted this run's object again"):
        first.model()


@pytest.mark.parametrize("detector", ["global_std5", "hbos"])
def test_an_event_on_every_channel_is_shown_by_the_one_at_fault(detector):
    columns = dict(zip("abcdef", np.random.default_rng(0).uniform(-1, 1, (6, 600))))
    columns["f"][450:460] += 30
    run = esabench.run(detector, *write_mission(columns, [("e", name, 450, 459) for name in columns]))
    assert run.table("views", kind="event")["channels"][0][0] == run.plot(event="e").axes[0].get_ylabel() == "f"


def test_a_settings_files_stay_where_they_are_when_other_settings_are_run(cli):
    keys, tables = [*plain_mission(), "detector=global_std5"], Path("results/reports/all/report_tables")
    found = []
    for more in ([], ["beta=1"], [f"mission.test_start={at(200)}"]):
        assert cli("run", *keys, *more).code == cli("report").code == 0
        found.append({file.parent.name for file in tables.glob("*/ranking.tex")})
    assert found[0] < found[1] < found[2]
