"""A kept detector on new telemetry, and a run computed again from its folder."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.conf_files import CONF, options
from esabench.files import read_json
from esabench.store.record import RunRecord
from esabench.store.runs import seal
from esabench.thresholds import Fixed
from tests.helpers import EXAMPLES, T0, at, plain_mission, plug_in, scoring, waves, write_tables

SIZES = "np.abs(test.block(test.targets).T)"
KEYS = ["mission.path=all.csv", f"mission.test_start={at(2400)}", "keep_model=true", "device=cpu"]
NETWORKS = ["max_epochs=1", "max_steps=2"]


@pytest.fixture
def later():
    """Write 3,600 rows as all.csv, and the test rows without labels as later.csv. Return those."""
    frame = pd.DataFrame(waves(3600), columns=["a", "b", "c"]).astype(float)
    frame["mode"] = np.where(np.arange(3600) // 800 % 2, "SAFE", "RUN")  # The later rows begin with the second state.
    frame["far"] = 1e9 + frame["c"] / 10
    frame["anomaly"] = 0
    frame.loc[500:519, ["a", "anomaly"]] = 1, 1
    frame.loc[3400:3419, ["a", "c", "anomaly"]] = -60, 5, 1
    frame.insert(0, "timestamp", T0 + pd.to_timedelta(frame.index, unit="s"))
    frame.to_csv("all.csv", index=False)
    rows = frame[2400:].drop(columns="anomaly")
    rows[rows.columns[::-1]].to_csv("later.csv", index=False)
    return rows


def moved(run):
    """Return a copy of a run's folder, once all else that it had is gone."""
    shutil.copytree(run.folder, "copy")
    for folder in ("data", "results"):
        shutil.rmtree(folder)
    Path("all.csv").unlink(missing_ok=True)
    return Path("copy")


def applies_alike(run, **options):
    """Check that a moved run gives its own alarms, of which there are some, on its test rows."""
    assert len(run.alarms())
    expected = run.table("alarms").sort_values("start", kind="stable")
    found = esabench.open_run(moved(run), **options).apply("later.csv")
    assert found.to_csv(index=False) == expected.to_csv(index=False)
    return True


@pytest.mark.parametrize(
    "name",
    sorted(
        set(options("detector", [CONF]))
        - {"chronos", "boosted_trees"}  # Their own tests keep them.
        - {"timeeval", "series_model", "missing_samples", "dc_vae_esa_std5", "telemanom_esa", "telemanom_esa_pruned"}
    ),
)
@pytest.mark.quick_cases("recommended", "tcn", "iforest", "ensemble")
def test_every_built_in_gives_the_runs_alarms_on_the_same_rows(later, name):
    assert applies_alike(esabench.run(name, *KEYS, *NETWORKS))


def test_missing_samples_gives_the_runs_alarm_on_the_same_silence(later):
    for file in ("all.csv", "later.csv"):
        rows = pd.read_csv(file, parse_dates=["timestamp"])
        rows[~rows["timestamp"].between(at(3000), at(3030))].to_csv(file, index=False)
    assert applies_alike(esabench.run("missing_samples", *KEYS))


def test_telemanom_gives_the_runs_alarms_on_the_same_rows(later):
    """Its threshold judges no fewer than 2,100 rows at once, so the test set is longer here."""
    rows = pd.read_csv("all.csv", parse_dates=["timestamp"])
    rows[1000:].drop(columns="anomaly").to_csv("later.csv", index=False)
    small = ["detector.model.units=4", "detector.model.window=20", f"mission.test_start={at(1000)}"]
    assert applies_alike(esabench.run("telemanom_esa", *KEYS, *NETWORKS, *small))


@pytest.mark.parametrize(
    "keys",
    [
        ["detector=global_std3", "threshold=calibrated", "threshold.per=1min", "post.merge_gap=5s", "post.lead=2s"],
        [
            "detector=global_std3",
            "threshold=per_channel",
            "post.memory=true",
            "post.memory_delay=5s",
            "mission.monotonic=[b]",
        ],
        ["detector=knn", "+detector.model.use_torch=true", "threshold=pot"],
        ["detector=outlier_model", "detector.model.estimator._target_=pyod.models.iforest.IForest"],
        ["detector=ensemble", "detector.model.members=[hbos,dc_vae_esa_std3]", "detector.model.votes=all", *NETWORKS],
    ],
)
@pytest.mark.quick_cases("keys0", "keys3")
def test_thresholds_post_processing_and_parts_are_kept_too(later, keys):
    assert applies_alike(esabench.run(keys[0], *KEYS, *keys[1:]))


def test_new_telemetry_is_prepared_as_the_runs_was(later):
    from esabench.data.formats.reading import AS_IT_COMES
    from esabench.dataset.batches import read_batch
    from esabench.dataset.live import LiveTelemetry
    from esabench.workbench.recompute import kept_detector

    run = esabench.run("global_std3", *KEYS, "mission.monotonic=[b]")
    preparation = kept_detector(run._stored, "cpu", False).preparation
    live = LiveTelemetry(preparation)
    live.state.start = run.telemetry().grid.start
    live.add(read_batch("later.csv", preparation, AS_IT_COMES, False), is_last=True)
    prepared, expected = live.rows(0, live.state.rows), run.telemetry().to_frame().copy()
    # The file has no sample before its first, so the counter's first step is its usual one.
    expected.loc[expected.index[0], "b"] = np.float32(preparation.counters["b"].usual_step)
    pd.testing.assert_frame_equal(prepared.to_frame(), expected, check_exact=True)
    assert prepared.column("mode")[0] == 1 and abs(prepared.column("far")).max() < 1


def test_the_command_writes_the_alarms_and_keeping_reuses_the_run(later, cli):
    first = esabench.run("global_std5", *KEYS[:2])
    assert cli("apply", f"run={first.folder}", "data=later.csv").refused("keep_model=true")
    assert esabench.run("global_std5", *KEYS).folder == first.folder and len(esabench.results()) == 1
    assert esabench.run("global_std5", *KEYS[:2], "force=true").keeps_model

    write_tables("folder", channels=["a"])
    Path("folder/labels.csv").unlink()
    later.to_parquet("folder/telemetry.parquet")
    for data in ("later.csv", "folder", "all.csv"):
        assert cli("apply", f"run={first.folder}", f"data={data}", "out=alarms.csv").code == 0
        assert Path("alarms.csv").read_text().splitlines() == [
            "channel,start,end",
            *(f"{name},2020-01-01 00:56:40,2020-01-01 00:57:00" for name in "ac"),
        ]


def test_what_cannot_be_applied_gets_one_line_and_loses_nothing(later, cli):
    run = f"run={esabench.run('global_std5', *KEYS).folder}"
    later.drop(columns="b").assign(mode=None).to_csv("less.csv", index=False)
    assert cli("apply", run, "data=less.csv").refused("no samples of b, mode")
    assert cli("apply", run, "data=later.csv", "out=later.csv").refused("lies in data=")
    assert cli("apply", run, "data=later.csv", "out=all.csv").refused("overwrite=true")
    assert cli("apply", run, "data=absent.csv").refused("does not exist")
    assert cli("apply", "run=results", "data=later.csv").refused("not a run's folder")
    assert not Path("alarms.csv").exists() and len(pd.read_csv("later.csv")) == 1200


PLUG_IN = """
    import logging, pandas as pd, torch
    from pathlib import Path
    Path("imported").touch()
    class Model:
        def fit(self, train):
            self.mean, self.log = train.to_frame()[train.targets].median(), logging.getLogger(__name__)
            self.layer, self.rng, self.limit = torch.nn.Linear(1, 1), np.random.default_rng(0), float("inf")
        def score(self, test):
            assert self.layer(torch.ones(1)).shape == (1,) and self.rng.random() < self.limit
            return (test.to_frame()[test.targets] - self.mean).abs() / 20
"""


def test_a_plug_ins_stored_source_runs_only_when_trusted(later, cli):
    plug_in("kept_plug", PLUG_IN)
    run = f"run={moved(esabench.run('kept_plug', *KEYS, config_dir='plugs'))}"
    assert cli("apply", run, "data=later.csv", "--config-dir", "plugs").out.startswith("1 alarm ")
    plug_in("kept_plug", PLUG_IN + "# Edited.")
    Path("imported").unlink()
    assert cli("apply", run, "data=later.csv", "--config-dir", "plugs").refused("kept_plug.py is not as it was")
    shutil.rmtree("plugs")
    assert cli("apply", run, "data=later.csv").refused("needs your module kept_plug", "trust=true")
    assert not Path("imported").exists()
    assert cli("apply", run, "data=later.csv", "trust=true").out.startswith("1 alarm ") and Path("imported").exists()


@pytest.mark.parametrize(
    "name", [["subprocess", "Popen"], ["esabench.detectors.network", "Path"], ["sklearn.base", "clone"]]
)
def test_a_folder_cannot_name_code_of_its_choice(later, cli, name):
    run = esabench.run("global_std5", *KEYS)
    description = read_json(run.folder / "model/detector.json")
    description["model"]["state"][1][1] = ["name", name]
    (run.folder / "model/detector.json").write_text(json.dumps(description))
    config = run.config
    (run.folder / "run.json").unlink()
    seal(run.folder, config, RunRecord.from_json(run.record))
    assert cli("apply", f"run={run.folder}", "data=later.csv").refused("could run any code")


@pytest.mark.slow
def test_a_program_is_applied_only_when_trusted(later):
    run = esabench.run(
        "timeeval", *KEYS, f"detector.model.command=[{sys.executable},{EXAMPLES / 'timeeval_limits.py'}]"
    )
    with pytest.raises(esabench.EsabenchError, match="trust=true"):
        esabench.open_run(run.folder).apply("later.csv")
    assert applies_alike(run, trust=True)


def test_what_has_no_plain_form_is_pickled_and_opens_only_when_trusted(later):
    fit = "import re, torch; self.parts = np.ones(3), re.compile('a'), torch.float32, torch.relu, b'', 1j"
    plug_in("mine", f"class Model:\n  def fit(self, train): {fit}\n  def score(self, test): return {SIZES}")
    run = esabench.run("mine", *KEYS, config_dir="plugs")
    with pytest.raises(esabench.EsabenchError, match=r"a pickle, for a re\.Pattern, .* trust=true"):
        esabench.open_run(run.folder, config_dir="plugs").apply("later.csv")
    assert applies_alike(run, trust=True)


def test_what_cannot_be_kept_is_named(later):
    plug_in(
        "mine", f"class Model:\n  def fit(self, train): self.f = lambda x: x\n  def score(self, test): return {SIZES}"
    )
    with pytest.raises(esabench.EsabenchError, match=r"builtins\.function in self\.f; .* save\(folder\)"):
        esabench.run("mine", *KEYS, config_dir="plugs")


def test_a_network_object_is_kept_by_its_own_save(later, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from next_row import NextRow

    assert applies_alike(esabench.run(NextRow(window=4, max_epochs=1, max_steps=5), *KEYS, threshold=Fixed(9)))


def test_a_rerun_elsewhere_uses_the_stored_source_and_says_what_differs(cli, monkeypatch, tmp_path):
    scoring("again", f"{SIZES} / 10")
    run = esabench.run("again", *plain_mission(), config_dir="plugs")
    scoring("again", f"0 * {SIZES}")
    shutil.copytree(run.folder, "elsewhere/run")
    shutil.move("mission", "elsewhere/telemetry")
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert cli("rerun", "trust=true", "run=run").refused("mission.path=")
    result = cli("rerun", "trust=true", "run=run", "mission.path=telemetry", "trust=true")
    assert result.code == 0 and "The numbers agree" in result.out and esabench.results().empty

    Path("telemetry/labels.csv").write_text(f"ID,Channel,StartTime,EndTime\ne2,a,{at(500)},{at(510)}\n")
    result = cli("rerun", "trust=true", "run=run", "mission.path=telemetry", "trust=true")
    assert result.code == 1 and all(word in result.out for word in ("event_f", "the data", "do not agree"))
    assert esabench.run("again", *plain_mission(), config_dir=tmp_path / "plugs").metrics["alarms"] == 0


def test_a_rerun_computes_and_never_reads_the_cache(cli):
    scoring("mine", "np.random.default_rng().uniform(size=len(test))")
    run = esabench.run("mine", *plain_mission(), config_dir="plugs")
    result = cli("rerun", "trust=true", f"run={run.folder}")
    assert (
        result.code == 1
        and "alarms' times" in result.out
        and "the libraries' versions and the device are the same" in result.out
    )


def test_an_object_from_a_module_and_a_single_file_are_rerun(later, cli):
    from esabench.detectors.iforest import IsolationForest

    run = esabench.run(IsolationForest(n_estimators=5, seed=7), *KEYS[:2])
    shutil.move("all.csv", "moved.csv")
    assert cli("rerun", f"run={run.folder}", "mission.path=moved.csv").code == 0


def test_a_rerun_of_a_rerun_is_computed_too(cli):
    scoring("mine", "np.random.default_rng().uniform(size=len(test))")
    first = cli("rerun", "trust=true", f"run={esabench.run('mine', *plain_mission(), config_dir='plugs').folder}")
    assert cli("rerun", "trust=true", f"run={first.out.split('Run: ')[1].splitlines()[0]}").code == 1


def test_an_object_is_rerun_with_its_seed_or_refused(cli, monkeypatch):
    Path("objects.py").write_text(
        "import numpy as np\n"
        "class Seeded:\n"
        "    def __init__(self, random_state=0): self.random_state = random_state\n"
        "    def fit(self, train): pass\n"
        "    def score(self, test): return np.random.default_rng(self.random_state).uniform(size=len(test))\n"
        "class Renames(Seeded):\n"
        "    def __init__(self, window=5): self.w, self.random_state = window, 1\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    from objects import Renames, Seeded

    seeded, renames = (esabench.run(model, *plain_mission()) for model in (Seeded(7), Renames(60)))
    assert cli("rerun", f"run={seeded.folder}").code == 0
    assert cli("rerun", f"run={renames.folder}").refused("whose w cannot be given")


def test_ordinary_attributes_come_back_as_they_were():
    from collections import Counter, defaultdict, deque
    from datetime import time, timedelta

    import torch
    from sklearn.ensemble import HistGradientBoostingRegressor

    from esabench.store.object_codec import StateReader, StateWriter
    from esabench.store.trust import Trust

    def through_a_file(value):
        writer = StateWriter()
        node = json.loads(json.dumps(writer.write(value)))
        return StateReader(writer.arrays, Trust(Path(), {})).read(node)

    plain = [
        Counter("aab"),
        defaultdict(list, a=[1]),
        deque([1], 3),
        range(4),
        timedelta(1, 2),
        time(3),
        np.median,
        np.abs,
    ]
    plain += [torch.device("cpu"), pd.Interval(0, 1), torch.nn.functional.relu]
    assert through_a_file(plain) == plain
    table = pd.DataFrame(waves(50)).groupby(np.arange(50) % 3).agg(["mean", "std"])
    pd.testing.assert_frame_equal(through_a_file(table), table)
    x = waves(200)
    trees = HistGradientBoostingRegressor(max_iter=3).fit(x, x[:, 0])
    np.testing.assert_array_equal(through_a_file(trees).predict(x), trees.predict(x))
    devices = [Fixed(1), Fixed(1)]
    devices[0].device, devices[1].device = "pump", "cuda:1"
    assert [each.device for each in through_a_file(devices)] == ["pump", "cpu"]


def test_a_reset_clock_in_new_data_is_left_out_with_a_warning(later, capfd):
    run = esabench.run("global_std5", *KEYS)
    odd = pd.concat([later[:1].assign(timestamp=pd.Timestamp(0), a=99.0), later])
    assert (
        run.apply(odd).equals(run.apply(later.set_index("timestamp"))) and "clock was reset" in capfd.readouterr().err
    )
