import json
import re
from pathlib import Path

import numpy as np
import pytest

import esabench
from esabench.conf_files import CONF, options
from esabench.config.composing import Configs
from esabench.config.overrides import override
from esabench.experiments import tuning
from esabench.experiments.benchmark import DETECTOR_SETS
from esabench.experiments.launch import plan
from esabench.experiments.search import Space
from tests.helpers import at, entries, mini, write_mission


def study(folder="results"):
    (file,) = Path(folder).glob("studies/*.json")
    return file, json.loads(file.read_text())


@pytest.mark.parametrize("name", options("search", [CONF]))
def test_a_search_space_suits_its_detector(name):
    configs = Configs()
    values = Space(configs.resolve("tune", [f"search={name}"])["search"]).suggest([], 0)
    (planned,) = plan(configs, [[f"detector={name}", *(override(key, value) for key, value in values.items())]])
    planned.job.check()
    assert values and set(DETECTOR_SETS["paper"]) <= set(options("search", [CONF]))


def test_drawn_numbers_are_short_in_range_and_printed_whole():
    ranges = {
        "wide": {"low": 1e-5, "high": 0.1, "log": True},
        "narrow": {"low": 1000.123456, "high": 1000.2},
        "stepped": {"low": 0.1, "high": 0.9, "step": 0.1},
    }
    space, tried = Space({"model": ranges}), []
    for score in range(12):
        tried.append((space.suggest(tried, 0), score))
    wide, narrow, stepped = ([values[f"detector.model.{name}"] for values, _ in tried] for name in ranges)
    assert all(value == float(f"{value:.4g}") and 1e-5 <= value <= 0.1 for value in wide)
    assert len(set(narrow)) > 9 and all(1000.123456 <= value <= 1000.2 for value in narrow)
    assert set(stepped) <= {tenths / 10 for tenths in range(1, 10)}
    assert f"model.narrow={narrow[0]!r} " in tuning.describe(tried[0][0])


def test_only_the_winner_sees_the_test_set(cli):
    result = cli("tune", *mini(), "trials=4")
    table, trials = esabench.results(), study()[1]["trials"]
    assert result.code == 0 and dict(table["split"].value_counts()) == {"validation": 4, "test": 1}
    winner = trials[int(re.search(r"winner is trial (\d)", result.out)[1])]
    assert round(winner["metrics"]["event_f"], 3) == round(max(t["metrics"]["event_f"] for t in trials), 3)
    tested = Path(table.set_index("split")["folder"]["test"], "config.yaml").read_text()
    assert f"level: {winner['values'].get('detector.threshold.level', 5)}" in tested
    assert len(entries("scores")) == 2  # One fit for each split.


def test_an_interrupted_study_goes_on_as_it_would_have(cli, monkeypatch):
    assert cli("tune", *mini(), "trials=3", "paths.results=calm").code == 0
    launch, calls = tuning.launch, []

    def interrupted(*arguments, **options):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return launch(*arguments, **options)

    monkeypatch.setattr(tuning, "launch", interrupted)
    assert cli("tune", *mini(), "trials=3").code == 130
    assert cli("tune", *mini(), "trials=3").code == 0
    assert len(calls) == 4 and study()[1] == study("calm")[1]

    file, content = study()
    file.write_text(json.dumps(content | {"format": 2}))
    assert cli("tune", *mini(), "trials=3").refused(file.name, "format 2")


def test_too_few_validation_events(cli):
    labels = [(f"e{i}", "a", 20 * i + 5, 20 * i + 8) for i in range(15)]
    keys = write_mission({"a": np.arange(800) % 7}, labels)
    refusal = cli("tune", *keys, f"mission.validation_start={at(350)}")
    assert refusal.refused("no selected event", f"mission.validation_start={at(105)} gives 10 events")
    assert "only 5 selected events" in cli("tune", *keys, f"mission.validation_start={at(200)}", "trials=1").err
    assert "warning" not in cli("tune", *keys, f"mission.validation_start={at(105)}", "trials=1").err
    assert cli("tune", *keys, "split=test").refused("no split=")


def test_a_trial_is_the_mean_over_its_seeds(cli):
    keys = ["tune", *mini(), "detector=iforest", "detector.model.n_estimators=3", "trials=2"]
    result = cli(*keys, "seeds=[1,2]")
    runs = esabench.results()
    assert result.code == 0 and sorted(runs["seed"][runs["split"] == "test"]) == [1, 2]
    means = runs[runs["split"] == "validation"].groupby("label")["affiliation_f"].agg(["mean", "nunique"])
    assert sorted(trial["metrics"]["affiliation_f"] for trial in study()[1]["trials"]) == pytest.approx(
        sorted(means["mean"])
    )
    assert means["nunique"].max() == 2 and "already in" not in cli(*keys, "seeds=[3]").err
    assert cli(*keys, "seeds=[1]", "seed=2").refused("not both")
