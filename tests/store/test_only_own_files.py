"""esabench replaces or deletes only what it wrote, and a run that is being replaced is always there."""

import json
import os
from dataclasses import fields
from itertools import count
from pathlib import Path

import pytest

import esabench
from esabench.store import runs
from esabench.store.cache import STAGES
from esabench.store.record import RunRecord
from esabench.store.sealing import checksums, sealed
from tests.helpers import entries, plain_mission


@pytest.fixture
def mission(monkeypatch):
    monkeypatch.setenv("ESABENCH_FIGURES", "false")
    return plain_mission()


def put(folder, *names):
    files = [Path(folder, name) for name in names]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    return files


def are_kept(files):
    return all(file.read_text() == "mine" for file in files)


@pytest.mark.parametrize("command", ["results", "csv", "score", "apply", "apply_parquet", "report", "simulate"])
@pytest.mark.quick_cases("apply", "report", "score")
def test_out_replaces_its_own_file_and_another_only_when_told_to(command, mission, cli):
    run = esabench.run("global_std5", *mission, "keep_model=true")
    apply = ["apply", f"run={run.folder}", "data=mission"]
    words, name = {
        "results": (["export", "format=results", "out=out/a.csv"], "a.csv"),
        "csv": (["export", "format=csv", *mission, "out=out"], f"{run.record['phase']}.test.csv"),
        "score": (["score", f"alarms={run.folder}/alarms.parquet", *mission, "out=out/a.json"], "a.json"),
        "apply": ([*apply, "out=out/a.csv"], "a.csv"),
        "apply_parquet": ([*apply, "out=out/a.parquet"], "a.parquet"),
        "report": (["report", "out=out/a.html"], "a.html"),
        "simulate": (["simulate", "days=4", "out=out/a.zip"], "a.zip"),
    }[command]
    (file,) = put("out", name)
    assert cli(*words).refused("overwrite=true") and are_kept([file]) and [*Path("out").iterdir()] == [file]
    assert cli(*words, "overwrite=true").code == 0 and file.read_bytes() != b"mine"
    assert cli(*words).code == 0
    file.write_bytes(edited := file.read_bytes() + b"\n")
    assert cli(*words).refused("overwrite=true") and file.read_bytes() == edited


def test_an_input_is_never_replaced(mission, cli):
    Path("link").symlink_to("mission")
    before = checksums(Path("mission"))
    for out in ("mission/labels.csv", "link/labels.csv"):
        assert cli("export", "format=kaggle", *mission, f"out={out}", "overwrite=true").refused("is an input")
    assert checksums(Path("mission")) == before


@pytest.mark.parametrize("key", ["force=true", "keep_model=true"])
def test_a_users_files_in_a_run_survive_its_replacement_and_its_deletion(key, mission, cli, monkeypatch):
    folder = esabench.run("global_std5", *mission).folder
    mine = put(folder, "notes.txt", "figures/a.pdf", "model/mine.pt")
    assert esabench.run("global_std5", *mission, key).folder == folder and are_kept(mine)
    monkeypatch.setattr("builtins.input", lambda question: "y")
    assert "holds files that esabench did not write" in cli("runs", "delete=true").out
    assert {file for file in folder.rglob("*") if file.is_file()} == set(mine)
    assert "damaged" not in cli("run", "detector=global_std5", *mission).err and are_kept(mine)


def test_a_file_that_is_in_the_way_is_set_aside(mission):
    folder = esabench.run("global_std5", *mission).folder
    put(folder, "config.yaml", "model")
    assert esabench.run("global_std5", *mission, "keep_model=true").keeps_model
    assert are_kept([folder / "config.kept-1.yaml", folder / "model.kept-1"])


def test_a_users_files_in_the_cache_survive_rebuilding_and_clearing(mission, cli):
    esabench.run("global_std5", *mission)
    mine = put(entries("scores")[0], "plot.png")
    for stage in STAGES:
        mine += put(f"data/cache/{stage}", "my_network.pt", "mine/weights.pt", ".hidden")
    esabench.run("global_std5", *mission, "force=true")
    put("data/cache/checkpoints", f"Model-{'a' * 24}.pt", f".Model-{'a' * 24}.pt.partial")
    put("data/cache/models", f".Model-{'a' * 24}.partial/network.pt")
    assert cli("cache", "clear=all").code == 0 and are_kept(mine)
    left = {file for file in Path("data/cache").rglob("*") if file.is_file() and ".locks" not in file.parts}
    assert left == set(mine)


def test_a_runs_list_of_files_counts_only_inside_its_folder():
    outside = put(".", "thesis.tex")
    sums = checksums(Path())["thesis.tex"]
    Path("run").mkdir()
    Path("run/link").symlink_to(Path.cwd())
    files = dict.fromkeys(["../thesis.tex", str(outside[0].absolute()), "link/thesis.tex"], sums)
    Path("run/run.json").write_text(json.dumps(sealed({"files": files}, 1)))
    runs.run_folder(Path("run")).delete()
    assert are_kept(outside) and not Path("run/run.json").exists()


def write_run(folder, version):
    with runs.run_folder(folder).replacing() as temporary:
        (temporary / "metrics.json").write_text(json.dumps({"version": version}))
        put(temporary, f"model/only_in_{version}")
        required = {each.name: None for each in fields(RunRecord) if each.default is each.default_factory}
        runs.seal(temporary, {"version": version}, RunRecord(**required | {"status": "ok", "seed": version}))


def test_a_kill_at_any_step_of_a_replacement_leaves_one_whole_run_and_the_users_files():
    seen = set()
    for step in count():
        results = Path(f"results_{step}")
        folder = results / "a/b/c/run"
        write_run(folder, 1)
        mine = put(folder, "notes.txt", "model/mine.pt")
        child = os.fork()
        if not child:
            steps = count()

            def or_die(function, steps=steps, step=step):
                return lambda *words, **options: os._exit(9) if next(steps) == step else function(*words, **options)

            os.rename, os.replace, os.unlink, os.rmdir = map(or_die, (os.rename, os.replace, os.unlink, os.rmdir))
            try:
                write_run(folder, 2)
            finally:
                os._exit(0)
        was_killed = os.waitpid(child, 0)[1]
        assert are_kept(mine)
        (run,) = runs.all_runs(results)
        assert run.record.seed == run.metrics["version"] == run.config["version"]
        seen.add(run.record.seed)
        write_run(folder, 3)
        own = {"run.json", "config.yaml", "metrics.json", "model/only_in_3"}
        assert set(checksums(folder)) == own | {"notes.txt", "model/mine.pt"}
        if not was_killed:
            break
    assert seen == {1, 2} and step > 5 and run.record.seed == 2


def test_a_listing_has_the_old_or_the_new_run_while_another_process_replaces_it():
    folder = Path("results/a/b/c/run")
    write_run(folder, 0)
    child = os.fork()
    if not child:
        try:
            for version in range(1, 101):
                write_run(folder, version)
        finally:
            os._exit(0)
    while not os.waitpid(child, os.WNOHANG)[0]:
        (run,) = runs.all_runs(Path("results"))
        assert run.record.seed == run.metrics["version"] == run.config["version"]
    assert runs.open_run(folder).metrics == {"version": 100}
