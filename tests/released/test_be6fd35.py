"""What commit be6fd35 stored opens whole, and its kept detectors give the alarms that they gave.

The folder be6fd35 holds what record_be6fd35.py wrote with the code of that commit. It is never written again.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import esabench
from scripts.generated.notebook import notebook
from tests.helpers import study_goes_on
from tests.released import record
from tests.released import record_be6fd35 as recorded
from tests.released.stored_tables import assert_same_numbers, label_as_released
from tests.released.test_released import OFFICIAL_RULES, forbid_training

RELEASE = Path(__file__).with_name("be6fd35")
KEYS = yaml.safe_load((RELEASE / "keys.yaml").read_text())
# A run names the folder in which it was made, which may still exist.
HERE = ["mission.path=mission", "paths.data=data", "device=cpu"]
# The release showed the dynamic threshold's step, and not all that it reads; here as text, rows and seconds.
CORRECTED_LOOK_AHEAD = {"70 rows": "2,100 rows", 70: 2100, 4200: 126_000}


@pytest.fixture
def store():
    """Unpack the release's folders, and return its table of runs."""
    shutil.unpack_archive(RELEASE / "store.tar.xz")
    return pd.read_csv("tables/runs.csv")


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """Return a folder with the runs that kept their detector, new telemetry, and the alarms that they gave on it."""
    folder = tmp_path_factory.mktemp("kept")
    shutil.unpack_archive(RELEASE / "kept.tar.xz", folder)
    return folder


@pytest.fixture
def own_programs(monkeypatch):
    """Make `python` and `esabench` mean those of this environment."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def cached(stage):
    """Return each file of a stage's cache entries, with the time at which it was written."""
    return {file: file.stat().st_mtime_ns for file in Path("data/cache", stage).glob("[!.]*/entry.json")}


@pytest.mark.parametrize("name", recorded.KEPT)
def test_a_kept_detector_gives_the_alarms_that_it_gave(kept, name, monkeypatch, own_programs):
    forbid_training(monkeypatch)
    monkeypatch.chdir(kept)
    run = esabench.open_run(Path("kept", name), "device=cpu", config_dir="plugs", trust=name == "timeeval")
    expected = Path("alarms", f"{name}.csv").read_text().splitlines()
    assert len(expected) > 1
    assert run.apply("new.csv").to_csv(index=False).splitlines() == expected


def test_a_kept_plug_in_is_applied_from_the_runs_own_copy(kept, cli):
    shutil.copytree(kept / "kept/next_row", "run")
    assert cli("apply", "run=run", f"data={kept / 'new.csv'}", "device=cpu", "trust=true").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("alarms.csv"), pd.read_csv(kept / "alarms/next_row.csv"))


@pytest.mark.parametrize("name", ["causal_counter", "counter", "text", "dc_vae"])
def test_a_kept_detector_scores_its_own_test_rows_without_the_cache(kept, name, monkeypatch):
    forbid_training(monkeypatch)
    run = esabench.open_run(kept / "kept" / name, f"mission.path={kept / 'plant'}", *HERE[1:])
    assert len(run.scores()) == len(run.telemetry()) == 960 and run.plot().axes


@pytest.mark.parametrize("line", KEYS)
def test_the_keys_are_the_same(kept, line):
    for folder in ("plant", "plugs"):
        shutil.copytree(kept / folder, folder)
    detector, *keys = line.split()
    assert recorded.keys_of(detector, *OFFICIAL_RULES, *keys) == KEYS[line]


def test_every_stored_run_opens_with_its_numbers_and_scores(store, monkeypatch):
    forbid_training(monkeypatch)
    answers = yaml.safe_load(Path("answers.yaml").read_text())
    assert len(answers) >= 20
    for folder, then in answers.items():
        run = esabench.open_run(folder, *HERE, config_dir="plugs")
        assert {name: run.metrics[name] for name in then["metrics"]} == then["metrics"], folder
        assert run.events()["detected"].tolist() == then["detected"], folder
        if run.detector != "theirs":
            assert np.nanmean(run.scores().to_numpy(float)) == pytest.approx(then["mean_score"]), folder


@pytest.mark.parametrize("detector", ["dc_vae_esa_std3", "telemanom_esa", "next_row", "jumps"])
def test_a_stored_run_gives_its_model_and_its_figure(store, monkeypatch, detector):
    forbid_training(monkeypatch)
    (folder,) = Path("results").glob(f"mission/*/*/{detector}-*")
    run = esabench.open_run(folder, *HERE, config_dir="plugs")
    scores = run.model().score(run.telemetry())
    np.testing.assert_allclose(scores, run.scores(), rtol=1e-4, atol=1e-5)
    assert run.plot(event="id_3").axes


def test_stored_runs_give_the_same_tables(store, cli):
    label_as_released(store)
    assert cli("report").code == 0
    files = sorted(Path("tables").glob("*.csv"))
    assert len(files) >= 12
    for file in files:
        then, now = pd.read_csv(file), pd.read_csv(Path("results/reports/all/report_tables", file.name))
        if file.stem not in ("runs", "leaderboard"):
            printed = pd.read_csv(file, dtype="str")
            # The look-ahead is held in seconds; runs.csv has its text.
            printed = printed.drop(columns=["look-ahead", "enough events"], errors="ignore")
            printed = printed.replace({"look-ahead (s)": {"4200.0": "126000.0"}})
            if "clear lead" in now:  # The release's CSV said "yes" also where its page said this.
                now["clear lead"] = now["clear lead"].replace("too few events", "yes")
            assert_same_numbers(printed, now, file.name)
            continue
        ahead = then.filter(regex="look.ahead").columns
        then[ahead] = then[ahead].replace(CORRECTED_LOOK_AHEAD)
        if "edge_events" in then:  # The release left its own default blank.
            then["edge_events"] = then["edge_events"].fillna("drop")
        columns = [name for name in then if name != "folder"]
        pd.testing.assert_frame_equal(now[columns], then[columns], obj=file.name)
    assert list(esabench.results()["status"]) == list(store["status"]) and "failed" in set(store["status"])


def test_no_stored_model_or_grid_is_made_again(store, cli, monkeypatch):
    label_as_released(store)
    forbid_training(monkeypatch)
    before = cached("models") | cached("grids")
    for arguments in [*recorded.NETWORKS, recorded.ENSEMBLE, recorded.PLUG_IN, record.SCORED]:
        assert cli(*arguments, *OFFICIAL_RULES).code == 0
    assert before and cached("models") | cached("grids") == before
    columns = ["label", "rank", "event_f"]
    pd.testing.assert_frame_equal(esabench.results()[columns], store[columns], check_dtype=False)


def test_cached_networks_give_the_same_results_without_training(store, cli, monkeypatch):
    forbid_training(monkeypatch)
    for folder in ("results", "data/cache/scores", "data/cache/alarms"):
        shutil.rmtree(folder)
    for arguments in recorded.NETWORKS:
        assert cli(*arguments, *OFFICIAL_RULES).code == 0
    now = esabench.results().set_index("detector")[["event_f", "false_alarms", "auc_roc"]]
    then = store.set_index("detector").loc[now.index, now.columns]
    assert len(now) == 3 and now.to_numpy(float) == pytest.approx(then.to_numpy(float), abs=1e-4)


def test_a_stored_study_goes_on(store, cli):
    assert study_goes_on(cli, [*record.STUDY, *OFFICIAL_RULES], "mission-*.json")


def test_the_trials_of_a_study_on_a_collection_open(store):
    """Its key holds the collection's absolute path, so it cannot go on in another folder."""
    (file,) = Path("results/studies").glob("folder-*.json")
    trials = json.loads(file.read_text())["trials"]
    runs = [esabench.open_run(folder) for folder in Path("results/studies/runs").glob("*/*/*/global_std5-*")]
    assert len(runs) == 2
    assert sorted(run.metrics["event_f"] for run in runs) == pytest.approx(
        sorted(trial["metrics"]["event_f"] for trial in trials)
    )


@pytest.mark.slow
def test_the_releases_tutorial_runs_unchanged(own_programs):
    import nbformat
    from nbclient import NotebookClient

    book = nbformat.reads(notebook((RELEASE / "tutorial.md").read_text("utf-8")), 4)
    NotebookClient(book, timeout=300).execute()
    *_, ranking, events, figure, alarms = [cell.outputs for cell in book.cells if cell.cell_type == "code"]
    assert re.search(r"steps .* 2/3", "".join(output.text for output in ranking))
    assert re.findall("True|False", events[-1].data["text/plain"]) == ["True", "True", "False"]
    assert "image/png" in figure[-1].data and Path("miss.pdf").read_bytes().startswith(b"%PDF")
    assert re.findall(r"volt 2024-01-09 (\S+)", alarms[-1].data["text/plain"]) == ["12:00:00", "12:16:00"]
