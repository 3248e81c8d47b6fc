"""What `rerun` runs unasked, and what a stored run and its kept detector warn of."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import esabench
from esabench.store import runs
from esabench.store.record import RunRecord
from tests.helpers import plain_mission, plug_in

THEIRS = """
open("ran", "w").close()
class Model:
    def fit(self, train): pass
    def score(self, test): return test.column("a") > 10
"""


def resealed(run, config=None, **fields):
    """Return a copy of a run, as someone else might have made it."""
    folder = shutil.copytree(run.folder, Path("results/a/b/c/theirs"))
    (folder / "run.json").unlink()
    runs.seal(folder, config or run.config, RunRecord.from_json(run.record | fields))
    return folder


@pytest.mark.parametrize("own_copy", ["gone", "edited"])
@pytest.mark.slow
def test_rerun_needs_trust_for_code_that_is_not_the_users_own(own_copy, cli):
    flags = plug_in("theirs", THEIRS)
    run = f"run={esabench.run('theirs', *plain_mission(), config_dir='plugs').folder}"
    assert cli("rerun", *flags, run).code == 0
    if own_copy == "gone":
        Path("plugs/theirs.py").unlink()
    else:
        plug_in("theirs", THEIRS.replace("> 10", "> 99"))
    Path("ran").unlink()
    assert cli("rerun", *flags, run).refused("trust=true") and not Path("ran").exists()
    assert cli("rerun", *flags, run, "trust=true").code == 0 and Path("ran").exists()


@pytest.mark.parametrize(
    "model",
    [
        {"_target_": "os.mkdir", "_args_": ["ran"]},
        {"object": "os.mkdir", "path": "ran"},
        {"_target_": "esabench.detectors.timeeval.TimeEval", "command": ["touch", "ran"]},
    ],
)
def test_rerun_needs_trust_for_whatever_else_a_config_names(model, cli):
    run = esabench.run("global_std5", *plain_mission())
    folder = resealed(run, run.config | {"detector": run.config["detector"] | {"model": model}})
    assert cli("rerun", f"run={folder}").refused("trust=true") and not Path("ran").exists()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (["global_std5"], None),
        (["windowed_iforest", "detector.model.window=5"], "could not judge 4 of 300 rows (2024-01-01T00:00:00 to"),
        (["global_std5", "threshold=dynamic"], "could not judge 250 of 300 rows"),
        (["ensemble", "detector.model.members=[global_std5,windowed_iforest]"], "member windowed_iforest could not"),
    ],
)
def test_apply_says_which_rows_it_could_not_judge(keys, said, capfd):
    run = esabench.run(*keys, *plain_mission(), "keep_model=true")
    table = run.telemetry().to_frame()[["a", "b"]].iloc[[0] * 300]
    capfd.readouterr()
    run.apply(table.set_axis(pd.date_range("2024-01-01", periods=300, freq=pd.Timedelta(run.telemetry().grid.period))))
    printed = capfd.readouterr().err
    assert said in printed if said else "could not judge" not in printed


def test_a_runs_warnings_show_wherever_it_does(cli, capfd):
    folder = resealed(esabench.run("global_std5", *plain_mission()), warnings=["<a> drifts."])
    run = esabench.open_run(folder)
    assert "<a> drifts." in capfd.readouterr().err and "<a> drifts." in repr(run)
    assert "&lt;a&gt; drifts." in run._repr_html_() and "<a> drifts." in cli("runs").out
