"""An entry is named by its label, or by the settings that differ from its detector's own."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import esabench
from esabench.config.composing import Configs
from esabench.config.overrides import as_typed
from esabench.files import digest
from esabench.ranking.current import label_key
from esabench.ranking.leaderboard import labels_across, leaderboards
from esabench.ranking.standings import standings
from esabench.store.runs import all_runs, seal
from esabench.store.winners import note_winner
from tests.helpers import at, plain_mission, plug_in
from tests.report.test_leaderboard import COLLECTION, write_series

SCALED = """
    class Model:
        def __init__(self, scale=1, shift=0, seed=0): self.scale = scale
        def fit(self, train): pass
        def score(self, test): return np.abs(test.column("a")) * self.scale / 10
"""


def labels():
    return sorted(esabench.results()["label"])


def copies(run, changes, split="test"):
    """Store a copy of a run for each change to its model's settings, in place of it, and return the copies."""
    (stored,) = all_runs(Path("results"))
    for number, change in enumerate(changes):
        folder = shutil.copytree(run.folder, f"{run.folder}{number}", ignore=shutil.ignore_patterns("run.json"))
        detector = run.config["detector"] | {"model": run.config["detector"]["model"] | change}
        seal(Path(folder), run.config | {"detector": detector}, replace(stored.record, key=str(number), split=split))
    shutil.rmtree(run.folder)
    return all_runs(Path("results"))


@pytest.mark.parametrize(
    "text",
    [
        *("w/o attention", "a, b", "[1,2]", "{a:1}", "100%", "0.10", "true", "range(3)", "Größe β", "x=1", "???"),
        *('Bob\'s "best"', "'a' or 'b'", r"$\alpha$", r"${\alpha}$", "${", "ends in \\"),
    ],
)
def test_any_text_is_a_label_as_it_is_typed(text):
    assert Configs().resolve("run", [as_typed(f"label={text}")])["label"] == text


@pytest.mark.slow
def test_a_label_renames_a_stored_run_and_stays_until_it_is_cleared(cli):
    keys = ["run", *plain_mission(), "detector=hbos", "detector.model.n_bins=20"]
    assert "hbos model.n_bins=20 on " in cli(*keys).out
    (record,) = Path("results").glob("*/*/*/*/run.json")
    before = record.read_bytes()
    assert "hbos, 20 bins on " in cli(*keys, "label=${detector.name}, ${detector.model.n_bins} bins").out
    assert record.read_bytes() == before and labels() == ["hbos, 20 bins"]
    assert "hbos, 20 bins on " in cli(*keys, "force=true").out and "hbos, 20 bins" in cli("runs").out
    assert cli(*keys, "label=two\nlines").refused("one line") and cli(*keys, "label=${nothing}").refused("label")
    for clearing in ("label=", "label=null"):
        assert cli(*keys, "label=again").code == cli(*keys, clearing).code == 0
        assert labels() == ["hbos model.n_bins=20"]


@pytest.mark.slow
def test_seeds_share_a_label_and_a_plug_in_is_named_without_its_folder(cli):
    keys, _ = plain_mission(), plug_in("scaled", SCALED)
    file = Path("plugs/detector/scaled.yaml")
    text = file.read_text().replace("scaled.Model", "scaled.Model, scale: 1, shift: 0")
    file.write_text(text)
    esabench.run("scaled", *keys, "detector.model.scale=2", config_dir="plugs")
    assert labels() == ["scaled model.scale=2"]
    esabench.run("scaled", *keys, "seed=1", label="${ours}", config_dir="plugs")
    assert repr(esabench.run("scaled", *keys, "seed=2", config_dir="plugs")).count("${ours} on ") == 1
    assert labels() == ["${ours}", "${ours}", "scaled model.scale=2"]

    file.write_text(text.replace("scale: 1", "scale: 2"))
    esabench.run("scaled", *keys, config_dir="plugs")
    esabench.run("scaled", *keys, "detector.model.scale=1", "seed=1", label="", config_dir="plugs")
    assert labels() == ["scaled", "scaled model.scale=1", "scaled model.scale=1"]


@pytest.mark.slow
def test_entries_with_one_label_are_told_apart_and_compare_finds_each(cli):
    keys = plain_mission()
    for level, label in {1: "a b", 2: "b a", 4: "x, y", 6: "global_std5", 7: "same", 8: "same"}.items():
        esabench.run("global_std3", *keys, f"threshold.level={level}", label=label)
    esabench.run("global_std5", *keys)
    same = [f"same (global_std3 threshold.level={level})" for level in (7, 8)]
    assert labels() == ["a b", "b a", "global_std5", "global_std5 (global_std3 threshold.level=6)", *same, "x, y"]
    assert sorted(esabench.leaderboard()["label"]) == labels()
    row = esabench.compare("a b", "b a").iloc[0]
    scores = esabench.results().set_index("label")["event_f"]
    assert row["first_event_f"] == scores["a b"] != scores["b a"] == row["second_event_f"]
    assert "x, y" in cli("report", f"compare=[x, y,{same[0]}]").out
    assert cli("report", "compare=[global_std3,global_std5]").refused("several entries")


def test_a_detectors_name_stands_for_its_only_entry():
    keys = plain_mission()
    esabench.run("global_std3", *keys, "threshold=pot", "post.hold=5s")
    esabench.run("global_std5", *keys, "threshold.level=5.0")
    row = esabench.compare("global_std3", "global_std5").iloc[0]
    assert [row["first"], row["second"]] == [
        "global_std3 threshold=pot post.hold=5s",
        "global_std5 threshold.level=5.0",
    ]


def test_only_a_searchs_runs_are_shortened():
    run = esabench.run("hbos", *plain_mission())
    drawn = [{"alpha": 0.01299, "tol": 0.9987}, {"alpha": 0.2312, "tol": 0.25}, {"alpha": 0.2349, "tol": 0.25}]
    copies(run, drawn, "validation")
    assert labels() == [
        f"hbos model.alpha={end}" for end in ("0.013 model.tol=0.9987", "0.231 model.tol=0.25", "0.235 model.tol=0.25")
    ]

    shutil.rmtree("results")
    first, second, _ = copies(esabench.run("hbos", *plain_mission()), drawn)
    typed = "hbos model.alpha=0.2349 model.tol=0.25"
    note_winner(first, 30)
    assert labels() == ["hbos model.alpha=0.2312 model.tol=0.25", typed, "hbos tuned"]
    note_winner(second, 30)
    assert labels() == [typed, "hbos tuned model.alpha=0.013", "hbos tuned model.alpha=0.23"]


def test_a_trials_label_is_cut_to_a_columns_width_as_far_as_it_stays_distinct():
    many = {"n_bins": 12, "alpha": 0.01299, "tol": 0.25, "window": 128, "stride": 4}
    copies(esabench.run("hbos", *plain_mission()), [many, many | {"window": 64}, many | {"n_bins": 7}], "validation")
    start = "hbos model.n_bins=12 model.alpha=0.013 model.tol=0.25"
    assert labels() == [
        f"{start} model.window=128 ...",
        f"{start} model.window=64 ...",
        f"{start} ...".replace("12", "7"),
    ]


def test_a_shared_budget_is_named_only_where_it_tells_entries_apart():
    keys, _ = plain_mission(), plug_in("net", SCALED.replace("shift=0", "max_epochs=9"))
    esabench.run("net", *keys, "max_epochs=2", config_dir="plugs")
    assert labels() == ["net"]
    esabench.run("net", *keys, config_dir="plugs")
    assert labels() == ["net", "net model.max_epochs=2"]


def test_imported_alarms_take_a_label(cli):
    keys = ["score", *plain_mission(), "alarms=alarms.csv", "label=Theirs, v2"]
    Path("alarms.csv").write_text(f"start,end\n{at(450)},{at(455)}\n")
    assert cli(*keys).refused("add name=") and cli(*keys, "name=hbos").code == 0 and labels() == ["Theirs, v2"]
    assert cli(*keys, "name=hbos", "label=").code == 0 and labels() == ["hbos"]


def test_one_label_is_refused_for_several_detectors(cli):
    keys = [*plain_mission(), "label=ours", "mission.validation_start=2020-01-01T00:02:00"]
    assert cli("benchmark", *keys, "detectors=[hbos,pcc]").refused("overrides.hbos.label=")
    assert cli("run", "-m", *keys, "detector=hbos,pcc").refused("${detector.name}")
    assert cli("tune", *keys, "detectors=[hbos,pcc]").refused("both hbos and pcc")
    assert not all_runs(Path("results"))


@pytest.mark.slow
def test_a_label_names_the_winner_of_a_search_and_no_trial(cli):
    assert cli("tune", "detector=global_std3", "trials=2", "label=ours, tuned").code == 0
    by_split = esabench.results().groupby("split")["label"].agg(list)
    assert by_split["test"] == ["ours, tuned"] and all(
        each.startswith("global_std3") for each in by_split["validation"]
    )


@pytest.mark.slow
def test_all_series_share_a_label_and_it_stays_text_in_every_file(cli):
    for number in range(3):
        write_series(f"series/{number}.csv", height=9)
    keys = ["benchmark", *COLLECTION, "detectors=[global_std3]", "chance=[always_on]", "threshold.level=4"]
    label = "<b>w/o</b> 100%, é_1"
    assert cli(*keys, "collection.series=[0.csv,1.csv]", f"label={label}").code == 0
    assert cli(*keys).code == 0 and labels() == [label] * 3 + ["always_on"] * 3
    (folder,) = {
        file.parent for file in Path("results/reports").glob("*/report.html") if "3 series" in file.read_text()
    }
    assert "<b>w/o" not in (folder / "report.html").read_text()
    assert label in set(pd.read_csv(folder / "report_tables/leaderboard.csv")["label"])
    assert any(r"100\%" in file.read_text() for file in folder.rglob("leaderboard.tex"))

    both = ["detectors=[global_std3,global_std5]", "overrides.global_std5.label=five, too", "collection.name=other"]
    assert cli("benchmark", *COLLECTION, *both, "overrides.global_std3.threshold.level=4", "chance=false").code == 0
    boards = leaderboards(standings(all_runs(Path("results"))))
    assert sorted(labels_across(boards).values()) == [label, "always_on", "five, too"]


def test_a_releases_runs_are_named_by_their_changes_and_keep_the_keys_of_their_labels():
    shutil.unpack_archive(Path(__file__).parents[1] / "released/be6fd35/store.tar.xz")
    assert {label for label in labels() if " " in label} == {
        "dc_vae_esa_std3 model.units=4",
        "ensemble model.members=[hbos,global_std5] post.merge_gap=5min",
        "global_std3 threshold.level=8.011",
        "global_std3 threshold.level=10.91",
        "global_std5 threshold.level=10.91",
        "telemanom_esa model.units=4 model.window=20",
        "timeeval model.command=['python', 'absent.py']",
    }
    # Users' labels would be lost if these changed.
    runs = [run for run in all_runs(Path("results")) if run.detector in ("hbos", "jumps")]
    assert {digest(label_key(run)) for run in runs} == {"701e8cd1f76d746f411cc379", "573375800386874f5b6fcdc8"}
