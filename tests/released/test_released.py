"""The two promises: programs written against a release keep working, and what it stored keeps opening.

The folder fb84a4c holds what record.py wrote with the code of that commit. It is never written again.
The names of be6fd35 are held here too, and all else of that release in test_be6fd35.py.
"""

import pkgutil
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import esabench
from esabench.config.composing import Configs
from esabench.detectors.dc_vae import DcVae
from esabench.detectors.nn.training import Training
from tests.helpers import study_goes_on
from tests.released import record
from tests.released.stored_tables import assert_same_numbers, label_as_released

RELEASE = Path(__file__).with_name("fb84a4c")
NAMES = {
    commit: yaml.safe_load((RELEASE.with_name(commit) / "names.yaml").read_text()) for commit in ("fb84a4c", "be6fd35")
}
# Both releases prepared and scored all data by these rules.
OFFICIAL_RULES = ["mission.causal=false", "edge_events=drop"]
CORRECTED = {
    # With no training label, a share of 0 silently kept a detector from alarming.
    "unlabelled_share POSITIONAL_OR_KEYWORD 0.0": "unlabelled_share POSITIONAL_OR_KEYWORD 0.001",
    # Outside ESA-AD, an alarm on an event that crosses an end of the span counted as false.
    "edge_events KEYWORD_ONLY 'drop'": "edge_events KEYWORD_ONLY None",
}


@pytest.fixture
def store():
    """Unpack the release's folders, and return its table of runs."""
    shutil.unpack_archive(RELEASE / "store.zip")
    return pd.read_csv("tables/runs.csv")


def forbid_training(monkeypatch):
    monkeypatch.setattr(Training, "run", lambda *_: pytest.fail("a stored network was trained again"))


def test_stored_runs_give_the_same_tables(store, cli):
    label_as_released(store)
    result = cli("report")
    assert result.code == 0 and "warning" not in result.err
    files = sorted(Path("tables").glob("*.csv"))
    assert len(files) >= 12
    for file in files:
        then, now = pd.read_csv(file), pd.read_csv(Path("results/reports/all/report_tables", file.name))
        if file.stem not in ("runs", "leaderboard"):
            printed = pd.read_csv(file, dtype="str")
            if "clear lead" in now:  # The release's CSV said "yes" also where its page said this.
                now["clear lead"] = now["clear lead"].replace("too few events", "yes")
            assert_same_numbers(printed, now, file.name)
            continue
        columns = [name for name in then if name != "folder"]
        pd.testing.assert_frame_equal(now[columns], then[columns], obj=file.name)
    assert list(esabench.results()["status"]) == list(store["status"])
    assert cli("export", "format=results").code == 0


def test_stored_runs_are_not_computed_again(store, cli, monkeypatch):
    label_as_released(store)
    forbid_training(monkeypatch)
    for arguments in [*record.NETWORKS, record.CLASSICAL, record.SCORED]:
        assert cli(*arguments, *OFFICIAL_RULES).code == 0
    ranked = esabench.results().dropna(subset="rank")
    then = store.dropna(subset="rank")
    assert sorted(zip(ranked["label"], ranked["rank"])) == sorted(zip(then["label"], then["rank"]))


@pytest.mark.parametrize("cleared", [[], ["scores", "alarms"]])
def test_the_cache_gives_the_same_results_without_training(store, cli, monkeypatch, cleared):
    forbid_training(monkeypatch)
    grids = sorted(Path("data/cache/grids").glob("[!.]*"))
    shutil.rmtree("results")
    for stage in cleared:
        shutil.rmtree(Path("data/cache", stage))
    for arguments in record.NETWORKS:
        result = cli(*arguments, *OFFICIAL_RULES)
        assert result.code == 0 and "damaged" not in result.err
    now = esabench.results().set_index("detector")
    then = store.set_index("detector").loc[now.index]
    assert len(now) == 3 and sorted(Path("data/cache/grids").glob("[!.]*")) == grids
    for metric in ("event_f", "false_alarms", "auc_roc"):
        np.testing.assert_allclose(now[metric], then[metric], atol=1e-4)


def test_a_stored_network_gives_the_scores_that_it_gave(store):
    (weights,) = Path("data/cache/models").glob("DcVae-*/model")
    (scores,) = Path("data/cache/scores").glob("DcVae-*/scores.npy")
    model = DcVae(units=4)
    model.load(weights)
    _, test = esabench.load(*record.MISSION, "mission.causal=false")
    np.testing.assert_allclose(model.score(test), np.load(scores), rtol=1e-4, atol=1e-5)
    assert [epoch["epoch"] for epoch in model.history] == [0, 1, 2]


def test_a_stored_study_goes_on(store, cli):
    assert study_goes_on(cli, [*record.STUDY, *OFFICIAL_RULES], "*.json")


@pytest.mark.parametrize("commit", NAMES)
@pytest.mark.quick_cases("be6fd35")
def test_every_command_and_option_takes_the_keys_that_it_took(cli, commit):
    configs = Configs()
    for line, keys in NAMES[commit]["keys"].items():
        command, *choice = line.split()
        assert set(keys) <= set(record.keys_in(configs.resolve(command, choice))), line
        assert choice or cli(command, "--help").code == 0


@pytest.mark.parametrize("flags", [["-m", "-cd", "plugs"], ["--multirun", "--config-dir", "plugs"]])
def test_the_flags(store, cli, flags):
    assert "Trials on the test split" in cli("run", *flags, *record.MISSION, "seed=1,2", "device=cpu").out
    assert cli("--version").out.startswith("esabench ") and "usage" in cli("-h").out


@pytest.mark.parametrize("commit", NAMES)
def test_every_public_name_takes_the_arguments_that_it_took(commit):
    for name, then in NAMES[commit]["signatures"].items():
        thing = pkgutil.resolve_name(name)
        if then is None:
            continue
        then, now = [CORRECTED.get(parameter, parameter) for parameter in then], record.parameters_of(thing)
        positional = [parameter for parameter in then if "KEYWORD_ONLY" not in parameter]
        assert now[: len(positional)] == positional and set(then) <= set(now), name
        assert not [parameter for parameter in now if parameter not in then and "_empty" in parameter], name


def test_what_run_returns(store):
    run = esabench.run("global_std5", *record.MISSION)
    assert run.ok and run.detector == run.record["detector"] == run.config["detector"]["name"] == "global_std5"
    assert run.metrics["events"] == len(run.table("events")) == 3 and len(run.alarms()) == run.metrics["alarms"]
    files = {"run.json", "config.yaml", "metrics.json", "alarms.parquet", "events.parquet"}
    assert files <= {file.name for file in run.folder.iterdir()}
