"""A result that is shown comes from the code and the settings that the user has now."""

import itertools
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import esabench
from esabench.identity import libraries, shipped
from esabench.identity.sources import PACKAGE
from esabench.thresholds import Fixed
from tests.helpers import ROOT, command, entries, plain_mission, plug_in, ranked

SCALED = """
class Model:
    def __init__(self, seed=0, offset=0): self.seed, self.offset = seed, offset
    def fit(self, train): open("fits", "a").write("x")
    def score(self, test): return np.abs(test.values) * {} + self.offset
"""
LEVEL = "{_target_: esabench.thresholds.Fixed, level: 6}"


@pytest.fixture
def keys():
    return [*plain_mission(), "device=cpu"]


def mine(source, *keys):
    plug_in("mine", source, LEVEL)
    return esabench.run("mine", *keys, config_dir="plugs")


def fits():
    return len(Path("fits").read_text())


def test_a_reverted_edit_is_not_ranked_and_not_computed_again(keys, cli):
    for gain in (1, 0, 1):
        mine(SCALED.format(gain), *keys)
    assert ranked("event_f") == [1] and fits() == 2
    table = esabench.results(superseded=True).round(2)
    assert table[["event_f", "superseded"]].to_numpy().tolist() == [[1, False], [0, True]]
    assert "Superseded runs are left out (1 of mine)" in cli("report").out


@pytest.mark.slow
def test_no_entry_of_a_detector_keeps_older_code(keys):
    for more in ("seed=1", "seed=2", "+detector.model.offset=1"):
        mine(SCALED.format(0), *keys, more)
    mine(SCALED.format(1), *keys, "seed=1")
    assert ranked("event_f") == [1] and ranked("seed") == [1]


@pytest.mark.slow
def test_a_ranking_says_if_its_code_has_since_run_elsewhere_in_another_version(keys, cli):
    mine(SCALED.format(0), *keys)
    mine(SCALED.format(1), *keys, "channels=[a]")
    assert cli("report").out.count("The code of mine has changed since these runs") == 1


AT_IMPORT = {
    "statement": "import helper\ngain = lambda: helper.GAIN",
    "inside a function": "def gain():\n    from helper import GAIN\n    return GAIN",
    "by a literal name": "import importlib\ngain = lambda: importlib.import_module('helper').GAIN",
    "by a computed name": "helper = __import__('hel' + 'per'.lower())\ngain = lambda: helper.GAIN",
    "by a computed name, late": "gain = lambda: __import__('HELPER'.lower()).GAIN",
    "by its path": "import runpy\ngain = lambda: runpy.run_path('site-packages/helper.py')['GAIN']",
    "as text": "exec(open('site-packages/helper.py').read())\ngain = lambda: GAIN",
}


@pytest.mark.parametrize("way", AT_IMPORT)
@pytest.mark.quick_cases("statement", "*late")
def test_an_edited_helper_is_noticed_however_it_is_imported(keys, monkeypatch, capfd, way):
    Path("site-packages").mkdir()
    monkeypatch.syspath_prepend("site-packages")
    for gain, wanted_fits in ((0, 1), (1, 2), (1, 2), (0, 2)):
        Path("site-packages/helper.py").write_text(f"GAIN = {gain}")
        mine(AT_IMPORT[way] + SCALED.format("gain()"), *keys)
        assert ranked("event_f") == [gain] and fits() == wanted_fits
    assert capfd.readouterr().err.count("helper.py has changed") == 1


@pytest.mark.slow
def test_a_late_helper_that_another_plug_in_has_loaded_is_noticed(keys):
    plug_in("other", "import helper" + SCALED.format("helper.GAIN"), LEVEL)
    for gain in (0, 1):
        Path("plugs/helper.py").write_text(f"GAIN = {gain}")
        esabench.run("other", *keys, config_dir="plugs")
        run = mine(AT_IMPORT["by a computed name, late"] + SCALED.format("gain()"), *keys)
        assert round(run.metrics["event_f"], 2) == gain


def test_a_library_counts_by_its_version_and_not_by_its_text(keys, monkeypatch, capfd):
    info = Path("site-packages/gains-1.dist-info")
    info.mkdir(parents=True)
    (info / "RECORD").write_text("helper.py,,\n")
    monkeypatch.syspath_prepend("site-packages")
    for version, comment, wanted_fits in (("1.0", "", 1), ("1.0", "# edited", 1), ("1.1", "", 2)):
        (info / "METADATA").write_text(f"Name: gains\nVersion: {version}\n")
        Path("site-packages/helper.py").write_text(f"GAIN = 1 {comment}")
        libraries.versions_of.cache_clear()  # As a new process would.
        mine("import helper" + SCALED.format("helper.GAIN"), *keys)
        assert fits() == wanted_fits
    assert "gains went from 1.0 to 1.1" in capfd.readouterr().err and len(ranked("event_f")) == 1


def test_an_edit_of_a_threshold_does_not_fit_again(keys):
    flags = plug_in("mine", SCALED.format(1), "{_target_: level.Level}")
    for level, wanted in ((99, 0), (6, 1)):
        Path("plugs/level.py").write_text(
            f"class Level:\n    def fit(self, train, scores): pass\n    def flags(self, s, test): return s > {level}"
        )
        esabench.run("mine", *keys, config_dir=flags[1])
        assert ranked("event_f") == [wanted] and fits() == 1


def test_a_setting_named_source_counts(keys):
    for source in "ba":
        model = "class Model:\n    def __init__(self, source): self.name = source\n    def fit(self, train): pass\n"
        model += "    def score(self, test): return np.abs(test.column(self.name))"
        mine(model, *keys, f"+detector.model.source={source}")
    assert ranked("event_f") == [1, 0]


SEEDED = """
class Part:
    def __init__(self, seed=0, device="none"): self.seed, self.device = seed, device
    def fit(self, train): assert self.device == "cpu"
    def score(self, test): return np.abs(test.values) * (self.seed - 1)
"""
RECEIVERS = {
    "a nested part": (
        "class Model:\n    def __init__(self, parts): self.fit, self.score = parts[0].fit, parts[0].score",
        ["+detector.model.parts=[{_target_:mine.Part}]"],
    ),
    "a partial": (
        "class Model:\n    def __init__(self, make): self.fit, self.score = make().fit, make().score",
        ["+detector.model.make={_target_:mine.Part,_partial_:true}"],
    ),
    "a base class": ("class Model(Part):\n    def __init__(self, **rest): super().__init__(**rest)", []),
    "a base class whose device is fixed": (
        "class Model(Part):\n    def __init__(self, **rest): super().__init__(device='cpu', **rest)",
        [],
    ),
}


@pytest.mark.parametrize("receiver", RECEIVERS)
@pytest.mark.slow
def test_the_seed_counts_wherever_it_is_received(keys, receiver):
    source, more = RECEIVERS[receiver]
    for seed in (1, 2):
        mine(SEEDED + source, *keys, *more, f"seed={seed}")
    table = esabench.results().round(2)
    assert dict(zip(table["seed"], table["event_f"])) == {1: 0, 2: 1} and table["label"].nunique() == 1


def test_training_and_test_scores_come_from_one_fit(keys):
    source = """
        class Model:
            def fit(self, train): self.mark = np.random.default_rng().random()
            def score(self, test): return np.full(len(test), self.mark)
        class Same:
            def fit(self, train, training_scores): self.mark = training_scores[0]
            def flags(self, scores, test): return scores != self.mark
    """
    mine(source, *keys)
    assert (
        mine(source, *keys, "detector.threshold._target_=mine.Same", "~detector.threshold.level").metrics["alarms"] == 0
    )


class Picker:
    def __init__(self, names, seed=0):
        self.names, self.seed = names, seed

    def fit(self, train):
        self.rows = len(train)

    def score(self, test):
        return np.abs(test.block(list(self.names))).max(axis=0)


class Wrapper:
    def __init__(self, inner):
        self.part = inner  # Not under its argument's name.

    def fit(self, train):
        self.fitted = True

    def score(self, test):
        return self.part.score(test)


@pytest.mark.parametrize(
    "make",
    [
        lambda name, seed: Picker([name], seed),
        lambda name, seed: Picker({name: 1}, seed),
        lambda name, seed: Picker(np.array([name]), seed),
        lambda name, seed: Wrapper(Picker((name,), seed)),
    ],
)
@pytest.mark.quick_cases("*0")
def test_an_objects_settings_count_whatever_their_type_and_its_seeds_are_one_entry(keys, make):
    for name, seed in (("a", 1), ("a", 2), ("b", 1)):
        model = make(name, seed)
        esabench.run(model, *keys, threshold=Fixed(6))
    esabench.run(model, *keys, threshold=Fixed(6))  # Fitting it has changed no setting.
    assert ranked("rank") == [1, 1, 2] and ranked("event_f") == [1, 1, 0] and sorted(ranked("seed")) == [1, 1, 2]


def test_a_class_that_a_notebook_defines_again_supersedes_its_older_seeds(keys):
    for gain, seed in ((0, 1), (0, 2), (1, 1)):
        cell = {"__name__": "notebook", "np": np}
        exec(SCALED.format(gain), cell)
        esabench.run(cell["Model"](seed), *keys, threshold=Fixed(6))
    assert ranked("event_f") == [1]


def test_force_computes_again_but_only_once_for_a_command(keys, cli):
    sweep = [
        "run",
        "-m",
        *keys,
        *plug_in("mine", SCALED.format(1), LEVEL),
        "detector=mine",
        "detector.threshold.level=5,6",
    ]
    assert cli(*sweep).code == cli(*sweep).code == 0 and fits() == 1
    assert cli(*sweep, "force=true").code == 0 and fits() == 2 and len(ranked("event_f")) == 2
    Path("fits").unlink()
    Path("fits").mkdir()  # The next fit fails, and that must not pass for the stored success.
    assert cli(*sweep, "force=true").code == 1 and set(esabench.results()["status"]) == {"failed"}
    assert cli(*sweep).code == 0 and ranked("event_f") == [1, 1]


def test_rankings_of_one_title_are_told_apart(keys, cli):
    for more in ([], ["beta=1"], ["mission.period=2s"]):
        esabench.run("global_std5", *keys, *more)
    titles = [line for line in cli("report").out.splitlines() if line.startswith("mission /")]
    assert sorted(title.rpartition("/ ")[2] for title in titles) == [
        "mission.period=1s beta=0.5",
        "mission.period=1s beta=1",
        "mission.period=2s beta=0.5",
    ]


def test_runs_on_changed_files_are_ranked_apart_or_superseded(keys, cli, capfd):
    esabench.run("global_std5", *keys), esabench.run("hbos", *keys)
    Path("mission/labels.csv").write_text("ID,Channel,StartTime,EndTime\ne,b,2020-01-01T00:09,2020-01-01T00:09\n")
    esabench.run("global_std5", *keys)
    assert "the mission's files have changed" in capfd.readouterr().err
    out = cli("report").out
    assert "/ latest data" in out and "/ data as of 20" in out and sorted(ranked("detector")) == ["global_std5", "hbos"]


@pytest.mark.slow
def test_tune_retries_a_failed_trial(keys, cli):
    plug_in("mine", SCALED.format("np.load('gain.npy')"), LEVEL)
    study = ["tune", *keys, "--config-dir", "plugs", "detector=mine", "++search.threshold.level=[5,7]", "trials=2"]
    study.append("mission.validation_start=2020-01-01T00:02")
    assert "error: No trial finished; the first said: FileNotFoundError" in cli(*study).err
    np.save("gain.npy", 1.0)
    result = cli(*study)
    assert result.code == 0 and "FileNotFoundError" not in result.out


def test_the_list_of_shipped_files_is_up_to_date():
    edited = [file for file in shipped.counted_files() if shipped.state_of(file).startswith("edited")]
    assert not edited, "Run scripts/seal, and name each of these files whose results have changed."


@pytest.mark.slow
def test_an_edited_built_in_is_noticed_and_an_upgrade_is_not(keys):
    copy = Path(shutil.copytree(PACKAGE, "copy/esabench")).absolute()
    shutil.copytree(ROOT / "conf", copy / "conf")
    environment = os.environ | {"PYTHONPATH": str(copy.parent), "PYTHON": sys.executable}

    def edit(file, old, new):
        (copy / file).write_text((copy / file).read_text().replace(old, new))

    def run():
        result = command("run", *keys, "detector=robust_limits", env=environment)
        assert result.code == 0, result
        return result.err

    esabench.run("robust_limits", *keys)
    edit("detectors/fences.py", "import numpy", "# A release with the same results.\nimport numpy")
    subprocess.run([ROOT / "scripts/seal"], env=environment, check=True)
    assert run() == "" and len(entries("scores")) == 1

    edit("detectors/fences.py", "[0.001, 0.999]", "[0, 1]")
    edit("thresholds/fixed.py", "scores >", "__import__('gain').GAIN * scores >")
    Path("copy/gain.py").write_text("GAIN = 0")
    edit("metrics/event_wise.py", "outcome.detected.mean()", "0.25")
    said = run()
    assert all(f"{name}.py has changed" in said for name in ("fences", "fixed", "event_wise")), said
    assert ranked("event_f") == [0] and ranked("event_recall") == [0.25] and len(entries("scores")) == 2
    Path("copy/gain.py").write_text("GAIN = 1.0")
    assert "gain.py has changed" in run() and ranked("detected_events") == [1]


def test_a_process_refuses_to_go_on_after_esabench_was_edited(keys, monkeypatch):
    monkeypatch.setattr(esabench, "IMPORTED_AT", 0)
    with pytest.raises(esabench.EsabenchError, match="restart Python"):
        esabench.run("hbos", *keys)


NOISY = """
import helper
class Model:
    def __init__(self, seed=0, offset=0): self.seed, self.offset = seed, offset
    def fit(self, train): self.noise = __import__("LATE".lower()).NOISE
    def score(self, test):
        noise = np.random.default_rng(self.seed).random(test.values.shape) ** 200 * self.noise
        return np.abs(test.values) * {} * helper.GAIN + self.offset + noise
"""


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_any_history_gives_the_ranking_of_an_empty_store(keys, seed):
    """The empty store is given the requests that stand: those that were for the code as it is now."""
    rng, columns = random.Random(seed), ["label", "seed", "rank", "event_f", "false_alarms", "auc_pr"]
    code, requests, fresh = {"mine": 1, "helper": 1, "late": 8}, set(), itertools.count()
    choices = {"mine": [1, 0.1], "helper": [1, 2], "late": [8, 20]}
    for step in range(12):
        if rng.random() < 0.6:  # With two versions of each file, every second edit is a revert.
            file = rng.choice(list(code))
            code[file] = next(value for value in choices[file] if value != code[file])
        plug_in("mine", NOISY.format(code["mine"]), LEVEL)
        Path("plugs/helper.py").write_text(f"GAIN = {code['helper']}")
        Path("plugs/late.py").write_text(f"NOISE = {code['late']}")
        job = (f"seed={rng.randrange(3)}", f"+detector.model.offset={rng.randrange(2)}")
        esabench.run("mine", *keys, *job, config_dir="plugs")
        requests.add((job, tuple(code.values())))
        if step % 4 != 3:
            continue
        empty = f"empty_{next(fresh)}"
        for job, version in sorted(requests):
            if version == tuple(code.values()):
                esabench.run("mine", *keys, *job, f"paths.data={empty}", f"paths.results={empty}", config_dir="plugs")
        ours, wanted = (esabench.results(each)[columns].sort_values(columns[:2]) for each in ("results", empty))
        assert ours.astype(str).to_numpy().tolist() == wanted.astype(str).to_numpy().tolist()
    assert esabench.results(superseded=True)["superseded"].any()


def test_a_helper_that_a_model_and_its_threshold_share_is_loaded_anew_for_both(keys):
    plug_in("mine", "import helper" + SCALED.format(1), "{_target_: level.Level}")
    Path("plugs/level.py").write_text(
        "from helper import LEVEL\n"
        "class Level:\n    def fit(self, *_): pass\n    def flags(self, scores, _): return scores > LEVEL"
    )
    for level, wanted in ((6, 1), (99, 0)):
        Path("plugs/helper.py").write_text(f"LEVEL = {level}")
        assert esabench.run("mine", *keys, config_dir="plugs").metrics["detected_events"] == wanted


@pytest.mark.parametrize("extension", ["sys.path.insert(0, folder)", "sys.path.append(folder)"])
@pytest.mark.slow
def test_two_wrapped_repositories_each_get_their_own_utils(keys, cli, extension):
    for gain in (0, 1):
        Path(f"repository_{gain}").mkdir()
        Path(f"repository_{gain}/utils.py").write_text(f"GAIN = {gain}")
        header = f"import sys\nfolder = os.path.abspath('repository_{gain}')\nif folder not in sys.path: {extension}"
        flags = plug_in(f"wraps_{gain}", header + "\nimport utils" + SCALED.format("utils.GAIN"), LEVEL)
    lists = ["detectors=[wraps_0,wraps_1]", "channel_sets=[full,[a]]", "chance=false"]
    assert cli("benchmark", *keys, *flags, *lists).code == 0
    assert sorted(zip(ranked("detector"), ranked("event_f"))) == [("wraps_0", 0)] * 2 + [("wraps_1", 1)] * 2


def test_a_notebooks_global_settings_count_as_its_code(keys):
    cell = {"__name__": "notebook", "np": np}
    exec(SCALED.format("SETTINGS['gain']"), cell)
    for gain, seed in ((0, 1), (0, 2), (1, 1)):
        cell["SETTINGS"] = {"gain": gain}
        esabench.run(cell["Model"](seed), *keys, threshold=Fixed(6))
    assert ranked("event_f") == [1]
