import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from optuna.study import StudyDirection
from optuna.trial import TrialState

import esabench
from esabench.conf_files import CONF, options
from esabench.config.composing import Configs
from esabench.config.overrides import override
from esabench.experiments.benchmark import DETECTOR_SETS
from esabench.experiments.launch import plan
from esabench.experiments.pool import LocalPool
from esabench.experiments.search import Space, describe, ranges_in
from esabench.experiments.tuning import Search
from esabench.store.runs import open_run
from esabench.store.winners import chosen_from
from tests.helpers import ROOT, at, command, entries, mini, plug_in, stored, wait_until, write_mission

HIGHEST = StudyDirection.MAXIMIZE
# It finds the first `quality` events. It logs each fit, and waits while a file is named for its quality.
MODEL = """
    class Model:
        def __init__(self, quality=3, max_epochs=9, seconds=0):
            self.quality, self.max_epochs, self.seconds = quality, max_epochs, seconds
        def fit(self, train):
            with open("fits", "a") as file:
                print(self.quality, self.max_epochs, len(train), file=file)
            while os.path.exists(f"hold-{self.quality}"):
                time.sleep(0.05)
            time.sleep(self.seconds)
        def score(self, test):
            values = test.column("a")
            return (values > 0) & (values <= self.quality)
"""


def events(*search):
    """Keys of a search over MODEL. Events numbered 1 to 10 recur every 200 rows, and the test rows begin at 800."""
    values = np.zeros(1000)
    values[10::20] = np.arange(50) % 10 + 1
    keys = write_mission({"a": values}, [(f"e{row}", "a", row, row + 1) for row in range(10, 1000, 20)], test_start=800)
    keys += [f"mission.validation_start={at(600)}", *plug_in("numbered", MODEL), "detector=numbered"]
    return ["tune", *keys, *(search or ["++search.model.quality={low:1,high:10}"])]


def study(folder="results"):
    (only,) = esabench.studies(folder)
    return only


def course(folder="results"):
    return [(trial.params, trial.state, trial.value, trial.intermediate_values) for trial in study(folder).trials]


@pytest.mark.parametrize("name", options("search", [CONF]))
def test_a_search_space_suits_its_detector(name):
    configs = Configs()
    values = Space(ranges_in(configs.resolve("tune", [f"search={name}"])["search"])).suggest([], 0, HIGHEST)
    (planned,) = plan(configs, [[f"detector={name}", *(override(key, value) for key, value in values.items())]])
    planned.job.check()
    assert values and set(DETECTOR_SETS["paper"]) <= set(options("search", [CONF]))


def test_drawn_numbers_are_short_in_range_and_printed_whole():
    ranges = {
        "wide": {"low": 1e-5, "high": 0.1, "log": True},
        "narrow": {"low": 1000.123456, "high": 1000.2},
        "stepped": {"low": 0.1, "high": 0.9, "step": 0.1},
    }
    space, tried = Space(ranges_in({"model": ranges})), []
    for score in range(12):
        tried.append(space.trial(space.suggest(tried, 0, HIGHEST), TrialState.COMPLETE, value=score))
    wide, narrow, stepped = ([trial.params[f"detector.model.{name}"] for trial in tried] for name in ranges)
    assert all(value == float(f"{value:.4g}") and 1e-5 <= value <= 0.1 for value in wide)
    assert len(set(narrow)) > 9 and all(1000.123456 <= value <= 1000.2 for value in narrow)
    assert set(stepped) <= {tenths / 10 for tenths in range(1, 10)}
    assert f"model.narrow={narrow[0]!r} " in describe(tried[0].params)


def test_only_the_winner_sees_the_test_set_and_its_file_gives_that_run(cli):
    keys = events()
    result = cli(*keys, "++search.post.hold=[1s]", "trials=3", "prune=false")
    table, winner = esabench.results(), study().best_trial
    assert result.code == 0 and dict(table["split"].value_counts()) == {"validation": 3, "test": 1}, result
    assert f"winner is trial {winner.number}" in result.out and f"(trial {winner.number})" in result.err
    run = open_run(Path(table.set_index("split")["folder"]["test"]))
    assert run.metrics["detected_events"] == winner.params["detector.model.quality"] > 3 and chosen_from(run) == 3
    assert "Marked 'tuned: 1 of 3'. A tuned entry" in result.out
    named = re.search(r"as a detector: (.*)", result.out)[1].split()
    assert f"Run: {run.folder.absolute()}" in cli("run", *keys[1:-2], *named).out


@pytest.mark.slow
def test_a_search_over_the_threshold_fits_once_for_each_split(cli):
    assert cli(*events("++search.threshold.level=[0.3,0.6]"), "trials=3").code == 0
    assert len(entries("scores")) == 2 and len(Path("fits").read_text().splitlines()) == 2


def test_bad_trials_stop_early_and_leave_no_ranked_run(cli):
    keys = [*events("++search.model.quality=[1]"), "trials=2"]
    result = cli(*keys)
    own, bad = study().trials
    assert [own.state, bad.state] == [TrialState.COMPLETE, TrialState.PRUNED] and "pruned after 1 epoch " in result.out
    assert Path("fits").read_text().splitlines() == ["3 1 600", "3 3 600", "3 9 600", "1 1 600", "3 9 800"]
    assert len(esabench.results()) == 2 and bad.intermediate_values[1] == pytest.approx(1.25 * 0.1 / 0.35)
    assert cli(*keys, "prune=false").code == 0
    assert [trial.state for trial in study().trials] == [TrialState.COMPLETE] * 2


def test_short_trainings_that_tie_are_told_apart_by_their_scores(cli):
    assert cli(*events("++search.model.quality=[1]"), "trials=2", "detector.threshold.level=5").code == 0
    own, bad = study().trials
    assert own.value == 0 and bad.state == TrialState.PRUNED


@pytest.mark.slow
def test_an_interrupted_study_goes_on_as_it_would_have(cli, monkeypatch):
    keys = [*events(), "max_epochs=3", "trials=3"]
    assert cli(*keys, "paths.results=calm").code == 0
    wait, calls = LocalPool.wait, []

    def interrupted(pool):
        ended = wait(pool)
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return ended

    monkeypatch.setattr(LocalPool, "wait", interrupted)
    assert cli(*keys).code == 130 and study().trials[-1].state == TrialState.RUNNING
    (file,) = Path("results/studies").glob("*.journal")
    file.write_text(file.read_text() + '{"op_code": 5, "cut sho')
    assert cli(*keys).code == 0 and course() == course("calm")

    file.write_text("damaged\n" + file.read_text())
    assert "is damaged" in cli(*keys).err and course() == course("calm")
    study().set_user_attr("format", 3)
    assert cli(*keys).refused(file.name, "format 3")


@pytest.mark.slow
def test_a_trial_that_is_enqueued_runs_next(cli):
    keys = [*events(), "prune=false"]
    assert cli(*keys, "trials=1").code == 0
    study().enqueue_trial({"detector.model.quality": 10})
    assert cli(*keys, "trials=2").code == 0 and [trial.value for trial in study().trials][1:] == [pytest.approx(1)]


@pytest.mark.slow
def test_an_enqueued_value_outside_the_space_is_replaced_and_the_study_goes_on(cli):
    keys = [*events(), "prune=false"]
    assert cli(*keys, "trials=1").code == 0
    study().enqueue_trial({"detector.model.quality": 99, "quality": 2})
    result = cli(*keys, "trials=3")
    assert result.code == 0 and "without the enqueued model.quality=99 quality=2" in result.err, result
    assert [1 <= trial.params["detector.model.quality"] <= 10 for trial in study().trials[1:]] == [True, True]


@pytest.mark.parametrize(
    ("words", "searched"),
    [
        (["rank_by=vus_pr", "++search.model.quality=[1]"], {"model.quality"}),
        (["rank_by=point_f1", "++search.model.quality=[1]"], {"model.quality", "threshold.level"}),
        (["rank_by=vus_pr"], {"threshold.level"}),
        (["max_epochs=2", "++search.model.max_epochs=[5]"], {"threshold.level"}),
    ],
)
def test_a_setting_that_cannot_change_a_trials_value_is_not_searched(words, searched):
    keys = [key for key in events("++search.threshold.level=[0.3]")[1:] if key not in ("--config-dir", "plugs")]
    search = Search(Configs([Path("plugs")]), [*keys, *words], "command")
    assert {key.removeprefix("detector.") for key in search.space.ranges} == searched


@pytest.mark.slow
def test_a_users_metric_decides_in_either_direction(cli):
    keys = [*events("++search.model.quality=[7]"), "prune=false", "trials=2", "+metrics.own.rows._target_=rows.Rows"]
    Path("plugs/rows.py").write_text("class Rows:\n    def evaluate(self, evidence): return evidence.flags.sum()")
    assert "winner is trial 1" in cli(*keys, "rank_by=rows").out and study().best_value == 7
    assert "winner is trial 0" in cli(*keys, "rank_by=-rows").out
    assert cli(*keys, "rank_by=vus_rp").refused("Unknown metric in rank_by", "vus_")
    assert cli(*keys, "rank_by=rows_typo").refused("Did you mean 'rows'")


def test_folds_are_fitted_on_what_came_before_and_pooled(cli):
    keys = [*events("++search.model.quality=[7]"), "prune=false", "trials=1", "folds=3"]
    assert "3 folds" in cli(*keys).out and list(esabench.results()["split"]) == ["test"]
    assert sorted(Path("fits").read_text().split()[2::3]) == ["200", "400", "600", "800"]
    metrics = study().trials[0].user_attrs["metrics"]
    assert (metrics["events"], metrics["detected_events"]) == (30, 9)
    assert metrics["event_f"] == pytest.approx(1.25 * 0.3 / 0.55)


@pytest.mark.slow
def test_no_event_is_cut_in_two_by_a_fold(cli):
    keys = write_mission({"a": np.arange(800) % 7}, [("long", "a", 190, 230), ("short", "a", 350, 355)])
    assert cli("tune", *keys, "folds=3", "trials=1").code == 0
    assert study().trials[0].user_attrs["metrics"]["events"] == 2
    assert cli("tune", *keys, "folds=50").refused("use fewer")


@pytest.mark.slow
def test_several_detectors_get_one_budget_and_one_ranking(cli):
    keys = events()[:6]
    result = cli(*keys, "detectors=[global_std3,global_std5]", "trials=2")
    assert result.code == 0 and [len(each.trials) for each in esabench.studies()] == [2, 2]
    assert sorted(esabench.results().query("split == 'test'")["detector"]) == ["global_std3", "global_std5"]
    assert result.page.read_text().count("<h2>Search ") == 2
    assert cli("report", "detectors=[global_std3]").page.read_text().count("<h2>Search ") == 1
    assert cli(*keys, "detectors=[hbos,always_on]").refused("nothing to search for always_on")
    assert cli(*keys, "detectors=[hbos]", "detector=pcc").refused("not both")


def test_a_sweep_takes_seeds(cli):
    keys = ["run", "-m", *events()[1:6], "detector=random", "seeds=[1,2]"]
    assert cli(*keys).code == 0 and sorted(esabench.results()["seed"]) == [1, 2]
    assert cli(*keys, "seed=3").refused("not both")


@pytest.mark.slow
def test_a_sweep_counts_the_settings_of_earlier_sweeps(cli):
    keys = ["run", "-m", *events()[1:-1]]
    assert "1 of 2 on test" in cli(*keys, "+detector.model.quality=1,2").out
    assert "1 of 4 on test" in cli(*keys, "+detector.model.quality=4,5").out


@pytest.mark.slow
def test_the_report_draws_a_search(cli):
    more = ["++search.threshold.level={low:0.01,high:0.9,log:true}", "++search.post.hold=[1s,null]"]
    result = cli(*events(), *more, "trials=12", "figures=true")
    (folder,) = result.page.parent.glob("report_figures/search-*")
    slices = ["slice-model-quality", "slice-post-hold", "slice-threshold-level"]
    assert sorted(file.stem for file in folder.glob("*.pdf")) == ["best_by_trial", "importance", *slices]
    assert result.page.read_text().count('<img src="data:image/svg+xml,') == 5
    shares = pd.read_csv(result.page.parent / "report_tables" / folder.name / "importance.csv")
    assert shares["importance"].sum() == pytest.approx(1, abs=1e-4)
    assert sorted(shares["key"]) == ["model.quality", "post.hold", "threshold.level"]


def started(*arguments):
    return subprocess.Popen([sys.executable, "-m", "esabench", *arguments, "device=cpu", "prune=false"])


def ended():
    return sum(trial.state.is_finished() for each in esabench.studies() for trial in each.trials)


@pytest.mark.slow
def test_a_free_worker_does_not_wait_for_the_slowest_trial():
    Path("hold-3").touch()
    keys = events("++search.model.quality={low:4,high:999}")
    process = started(*keys, "trials=5", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    try:
        wait_until(lambda: ended() == 4, 300)
        assert study().trials[0].state == TrialState.RUNNING
    finally:
        Path("hold-3").unlink()
    assert process.wait(300) == 0 and ended() == 5


@pytest.mark.slow
def test_a_search_that_is_killed_twice_ends_with_the_wanted_trials():
    keys = [*events("++search.model.quality={low:4,high:999}"), "+detector.model.seconds=1", "trials=10"]
    keys += ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    for count in (2, 5):
        process = started(*keys)
        wait_until(lambda count=count: ended() >= count, 300)
        process.kill()
        assert process.wait() == -signal.SIGKILL and count <= ended() < 10
    assert started(*keys).wait(300) == 0
    assert [trial.state for trial in study().trials] == [TrialState.COMPLETE] * 10
    assert len(Path("fits").read_text().splitlines()) <= 10 + 1 + 2 * 2  # The winner's, and two for each kill.


@pytest.mark.slow
@pytest.mark.parametrize("words", [["tune", "trials=4", "prune=false"], ["run", "-m", "+detector.model.quality=1,2,4"]])
def test_both_of_two_gpus_are_used_by_default(monkeypatch, words):
    keys = [key for key in events()[1:] if words[0] == "tune" or "search" not in key]
    Path("site").mkdir()
    pretend = "from tests.pretend.cuda import pretend_cuda\ncontext = pretend_cuda(count=2)\ncontext.__enter__()"
    Path("site/sitecustomize.py").write_text(pretend)
    monkeypatch.setenv("PYTHONPATH", f"{Path('site').absolute()}:{ROOT}")
    result = command(*words, *keys, "+detector.model.seconds=4")
    assert result.code == 0 and {run["device"] for run in stored(file="run.json")} == {"cuda:0", "cuda:1"}, result


def test_too_few_validation_events(cli):
    labels = [(f"e{i}", "a", 20 * i + 5, 20 * i + 8) for i in range(15)]
    keys = write_mission({"a": np.arange(800) % 7}, labels)
    refusal = cli("tune", *keys, f"mission.validation_start={at(350)}")
    assert refusal.refused("no selected event", f"mission.validation_start={at(105)} gives 10 events")
    assert "only 5 selected events" in cli("tune", *keys, f"mission.validation_start={at(200)}", "trials=1").err
    assert "warning" not in cli("tune", *keys, f"mission.validation_start={at(105)}", "trials=1").err
    assert cli("tune", *keys, "split=test").refused("no split=")


@pytest.mark.slow
def test_a_trial_is_the_mean_over_its_seeds(cli):
    keys = ["tune", *mini(), "detector=iforest", "detector.model.n_estimators=3", "trials=2"]
    result = cli(*keys, "seeds=[1,2]")
    runs = esabench.results()
    assert result.code == 0 and sorted(runs["seed"][runs["split"] == "test"]) == [1, 2]
    means = runs[runs["split"] == "validation"].groupby("label")["affiliation_f"].agg(["mean", "nunique"])
    assert sorted(trial.user_attrs["metrics"]["affiliation_f"] for trial in study().trials) == pytest.approx(
        sorted(means["mean"])
    )
    assert means["nunique"].max() == 2 and "already in" not in cli(*keys, "seeds=[3]").err
    assert cli(*keys, "seeds=[1]", "seed=2").refused("not both")
