"""No entry gains by failing or by finding nothing, no event counts twice, and a run's caveats go where it goes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.files import write_json
from esabench.store.runs import FORMAT
from esabench.store.sealing import read_sealed, sealed
from tests.helpers import at, plug_in
from tests.report.examples import spikes, tables

COLLECTION = ["collection=folder", "collection.path=series", "collection.workers=1"]
TWO = ["detectors=[global_std3,global_std5]", "chance=false"]
OFFICIAL, SOUND = ["mission.causal=false", "edge_events=drop"], ["mission.causal=true", "edge_events=clip"]
READS_AHEAD = "test labels put short events back on the grid"
LIMIT = """
    class Model:
        def __init__(self, seed=0, limit=10, fails_with=()):
            self.seed, self.limit, self.fails_with = seed, limit, fails_with
        def fit(self, train):
            if self.seed in self.fails_with and train.column("level").mean() > 50:
                raise __import__("esabench").EsabenchError("too hard")
        def score(self, test): return 1.0 * (test.column("volt") > self.limit)
"""


def write_series(name, event=400, height=20, false_alarms=(), level=0):
    """Write a file with one event on `volt`, and return the keys that open it alone."""
    volt, other = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    table = pd.DataFrame({"timestamp": map(at, range(600)), "volt": volt, "level": level + other, "anomaly": 0})
    table.loc[event : event + 9, ["volt", "anomaly"]] += [height, 1]
    table.loc[list(false_alarms), "volt"] += 20
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(name, index=False)
    return [f"mission.path={name}", f"mission.test_start={at(300)}"]


def limit(name, **settings):
    flags = plug_in(name, LIMIT)
    config = Path(f"plugs/detector/{name}.yaml")
    config.write_text(config.read_text().replace(".Model}", f".Model, {json.dumps({'limit': 10} | settings)[1:]}"))
    return flags


def ranks(board):
    return dict(zip(board["label"], board["rank"].fillna(0)))


@pytest.mark.parametrize(
    ("fails_with", "commands", "reason"),
    [
        ([1], [["seeds=[1]"]], "flawed failed on b/hard.csv"),
        ([2], [["seeds=[1,2]"]], "flawed failed on b/hard.csv"),
        ([], [["seeds=[1]", "collection.series=[*easy*]"]], "flawed has not run with its current code on b/hard.csv"),
        (
            [],
            [["seeds=[1]"], ["seeds=[2]", "collection.series=[*easy*]"]],
            "flawed has not run with seed 2 on b/hard.csv",
        ),
    ],
)
@pytest.mark.quick_cases("fails_with1-*")
def test_an_entry_that_lacks_a_series_has_no_rank_and_no_score(cli, fails_with, commands, reason):
    write_series("series/a/easy.csv")
    write_series("series/b/easy.csv")
    write_series("series/b/hard.csv", false_alarms=range(420, 590, 5), level=100)
    limit("sound")
    keys = ["benchmark", *limit("flawed", fails_with=fails_with), *COLLECTION, "chance=false"]
    cli(*keys, "detectors=[sound,global_std5]")
    for more in commands:
        cli(*keys, "detectors=[flawed]", *more)

    board = esabench.leaderboard()
    last = board.iloc[-1]
    assert last["label"] == "flawed" and last["failed"] > 0 and board["rank"][:2].notna().all()
    assert last[["rank", "event_f", "count_f", "event_f_high", "channel_f", "mean_rank", "win_rate"]].isna().all()
    assert board["win_rate"].sum() == pytest.approx(1)  # The two others meet only each other.
    groups = esabench.leaderboard(by_group=True).query("label == 'flawed'").set_index("group")
    assert list(groups["rank"].isna()) == list(groups["event_f"].isna()) == [False, True]

    pair = esabench.compare("flawed", "sound").iloc[0]
    assert pair[["first_event_f", "difference", "low", "p"]].isna().all() and pair["first_failed"] == last["failed"]
    assert "no event F to compare" in cli("report", "compare=[flawed,sound]").out
    report = cli("report")
    assert reason in report.out and "incomplete" in report.out
    diagram = report.page.read_text().partition('class="critical-difference"')[2].partition("</figure>")[0]
    assert "sound" in diagram and "flawed" not in diagram
    assert "flawed" not in (tables() / "leaderboard_pairs.csv").read_text()


def test_a_trial_that_fails_on_a_series_has_no_score(cli):
    for name in "ab":
        write_series(f"series/{name}/easy.csv")
        write_series(f"series/{name}/hard.csv", false_alarms=range(420, 590, 5), level=100)
    keys = ["tune", *limit("flawed", fails_with=[1]), "detector=flawed", *COLLECTION, "seed=1", "held_out=0.25"]
    result = cli(*keys, "++search.model.limit=[15]", "trials=2")
    assert result.refused("No trial finished", "It failed on", "too hard") and "1.000" not in result.out


def test_ties_share_a_rank_and_finding_nothing_wins_no_series(cli):
    write_series("series/loud.csv")
    write_series("series/faint.csv", height=0, false_alarms=[380])
    for name, level in {"one": 10, "twin": 11, "silent": 99}.items():
        flags = limit(name, limit=level)
    printed = cli("benchmark", *flags, *COLLECTION, "detectors=[silent,one,twin]", "chance=[always_on]").out
    board = esabench.leaderboard()
    assert ranks(board) == {"one": 1, "twin": 1, "silent": 3, "always_on": 0}
    assert [line.split()[0] for line in printed.splitlines() if line.split()[1:2] in (["one"], ["twin"])] == ["1", "1"]
    assert "First place is not clear" in printed and "It ties with" in printed
    # Nobody finds the faint event, so all three tie there, with or without a false alarm.
    assert list(board["mean_rank"][:3]) == [(1.5 + 2) / 2, (1.5 + 2) / 2, (3 + 2) / 2]


@pytest.mark.parametrize("sweep", ["phases=all", "channel_sets=[full,[a]]"])
@pytest.mark.quick_cases("phases*")
def test_a_test_set_counts_once(cli, sweep):
    assert cli("benchmark", *spikes(phases="phases" in sweep), *TWO, sweep).code == 0
    board = esabench.leaderboard()
    assert len(esabench.results()) == 4 and list(board["found"] + board["missed"]) == [12, 12]
    assert not esabench.compare("global_std3", "global_std5")["setting"].str.startswith("Leaderboard").any()


@pytest.mark.slow
def test_esas_missions_are_pooled_with_each_test_set_once(cli):
    keys = ["benchmark", *spikes(phases=True), *TWO, "phases=all"]
    for number in "12":
        assert cli(*keys, f"mission.name=m{number}", f"mission.archive=ESA-Mission{number}.zip").code == 0
    board = esabench.leaderboard()
    assert list(board["series"]) == [2, 2] and list(board["found"] + board["missed"]) == [24, 24]
    assert "by these rankings: m1-simulated / late / full; m2-simulated / late / full" in cli("report").out


@pytest.mark.parametrize("other", ["radio.csv", "elsewhere/pump.csv"])
def test_unrelated_files_are_not_pooled(cli, other):
    esabench.run("global_std5", *write_series("pump.csv"))
    esabench.run("global_std3", *write_series(other, event=500))
    board = esabench.leaderboard()
    assert "Leaderboard" not in cli("report").out
    assert board["collection"].nunique() == 2 and list(board["series"]) == list(board["rank"]) == [1, 1]


@pytest.mark.parametrize("is_collection", [False, True])
@pytest.mark.quick_cases("False")
def test_the_official_preparation_is_named_and_never_ranked_with_the_causal_one(cli, is_collection):
    alone = write_series("series/pump.csv")
    keys = ["benchmark", *(COLLECTION if is_collection else alone), "chance=false"]
    official = cli(*keys, *OFFICIAL, "detectors=[global_std3,global_std5]")
    sound = cli(*keys, *SOUND, "detectors=[global_std5]")
    assert official.out.count(READS_AHEAD) == 1 and READS_AHEAD in official.page.read_text()
    assert READS_AHEAD not in sound.out + sound.page.read_text()

    both, board = cli("report").out.partition("side by side")[0], esabench.leaderboard()
    assert both.count(READS_AHEAD) == both.count("mission.causal=False") == both.count("mission.causal=True") == 1
    assert sorted(board.groupby("collection").size()) == [1, 2] and not board["failed"].any()
    assert sorted(esabench.results()["mission.causal"]) == [False, False, True]
    assert "(mission.causal=false) reads ahead" in cli("run", *alone, *OFFICIAL).out


def add_warning(folder, warning):
    file = Path(folder, "run.json")
    write_json(file, sealed(read_sealed(file, FORMAT) | {"warnings": [warning]}, FORMAT))


def test_a_runs_warning_shows_wherever_it_does(cli):
    keys, warning = write_series("pump.csv"), "It was trained on a <b>CPU</b>."
    add_warning(esabench.run("global_std5", *keys).folder, warning)
    esabench.run("global_std3", *keys)
    for command in (
        ["run", "detector=global_std5", *keys],
        ["report", "compare=[global_std3,global_std5]"],
        ["report"],
    ):
        result = cli(*command)
        assert f"Warning for global_std5: {warning}" in result.out
    assert "trained on a &lt;b&gt;CPU" in result.page.read_text()
    assert dict(esabench.results().set_index("detector")["warnings"].dropna()) == {"global_std5": warning}


def test_a_leaderboard_gives_each_kind_of_warning_once(cli):
    for name in "abcde":
        write_series(f"series/{name}.csv")
    cli("benchmark", *COLLECTION, *TWO)
    for number, run in enumerate(esabench.results().itertuples()):
        add_warning(run.folder, f"{run.mission}: volt has a gap of {number} rows.")
    (line,) = [line for line in cli("report").out.splitlines() if "has a gap" in line]
    assert line.startswith("Warning for every entry on a") and "and 2 more" in line
    assert esabench.leaderboard()["warnings"].str.count("has a gap").tolist() == [1, 1]
