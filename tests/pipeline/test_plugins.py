import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import esabench
from esabench.detectors.hbos import Hbos
from tests.helpers import EXAMPLES, command, entries, mini, plain_mission, plug_in, ranked, scoring, stored


@pytest.mark.parametrize("detector", ["jumps", "next_row"])
def test_the_examples_find_events(cli, detector):
    assert cli("run", *mini(), "--config-dir", EXAMPLES, f"detector={detector}", "max_epochs=2").code == 0
    (metrics,), chance = stored(), esabench.run("random", *mini()).metrics
    assert metrics["event_f"] > 2 * chance["event_f"] and metrics["channel_f"] > 0


def test_editing_the_source_or_a_module_that_it_imports_gives_a_new_result(cli):
    def alarms():
        return esabench.run("edited", *mini(), config_dir="plugs").metrics["alarms"]

    scoring("edited", "np.full(len(test), 0)")
    assert alarms() == 0
    scoring("edited", "np.full(len(test), 1)")
    assert alarms() == 1
    source = Path("plugs/edited.py")
    source.write_text("import constants\n" + source.read_text().replace(", 1)", ", constants.SCORE)"))
    for score in (0, 1):
        Path("plugs/constants.py").write_text(f"SCORE = {score}")
        assert alarms() == score
    assert len(entries("scores")) == 4 and list(esabench.results()["alarms"]) == [1]


@pytest.mark.parametrize(
    ("expression", "phrase"),
    [
        ("np.zeros(5)", "shape (5,); it must be ({0},) or ({0}, 6)"),
        ("np.zeros((len(test), 2))", "shape ({0}, 2); it must be ({0},) or ({0}, 6)"),
        ("None", "NoneType"),
        ("np.full(len(test), np.nan)", "scored none"),
    ],
)
def test_wrong_output_names_the_detector(cli, expression, phrase):
    result = cli("run", *mini(), *scoring("wrong", expression), "detector=wrong")
    assert result.refused("'wrong'", phrase.format(len(esabench.load(*mini())[1])))


def test_its_own_exception_keeps_its_traceback(cli):
    with pytest.raises(FileNotFoundError) as raised:
        cli("run", *mini(), *scoring("opens", "open('weights.npy')"), "detector=opens")
    assert raised.traceback[-1].path.name == "opens.py"


def test_a_threshold_plugs_in_and_a_model_reads_raw_samples(cli):
    source = """
        class Model:
            def fit(self, train): pass
            def score(self, test):
                raw = test.raw("channel_18")
                assert raw.codes is None and len(set(np.diff(raw.times))) > 1
                return test.to_grid(raw.times, raw.values)

        class Highest:
            uses_training_scores = False
            def fit(self, train, training_scores): assert training_scores is None
            def flags(self, scores, test): return np.arange(len(test)) == np.nanargmax(scores)
    """
    flags = plug_in("own", source, "{_target_: own.Highest}")
    assert cli("run", *mini(), *flags, "detector=own").code == 0 and stored()[0]["alarms"] == 1


def test_a_config_named_like_ours_is_refused(cli):
    assert cli("run", *mini(), *scoring("hbos", "0")).refused("hbos.yaml", "rename")


def test_an_object_from_python_joins_the_ranking():
    class Distance:
        def fit(self, train):
            self.standardizer = esabench.Standardizer(binary=False).fit(train, train.targets)

        def score(self, test):
            return np.abs(self.standardizer.transform(test))

    own = esabench.run(Distance(), *mini(), threshold=esabench.thresholds.Fixed(5))
    assert own.metrics["event_f"] == esabench.run("global_std5", *mini()).metrics["event_f"]
    assert dict(esabench.results().set_index("detector")["rank"]) == {"Distance": 1, "global_std5": 1}
    with pytest.raises(esabench.EsabenchError, match="instance"):
        esabench.run(Distance, *mini())


def test_names_that_a_model_uses_for_itself_are_left_alone():
    source = """
        class Model:
            checkpoint, history, training_scores = "large", [{"epoch": "a word"}], [1, 2]
            def fit(self, train): assert self.checkpoint == "large"
            def score(self, test): return np.abs(test.values)
            def save(self): raise AssertionError
            def load(self, url, token): raise AssertionError
    """
    plug_in("own", source, "{_target_: esabench.thresholds.Contamination}")
    run = esabench.run("own", *plain_mission(), config_dir="plugs")
    assert (
        run.metrics["detected_events"] == 1 and not entries("models") and "history.parquet" not in run.record["files"]
    )


def test_a_model_that_is_no_network_may_resume_and_keep_a_history():
    source = """
        class Model:
            def use_checkpoint(self, file): self.file = file
            def fit(self, train):
                if not self.file.exists():
                    self.file.write_text("3")
                    raise KeyboardInterrupt
            def training_history(self): return [{"epoch": int(self.file.read_text()), "loss": np.float32(0.5)}]
            def score(self, test): return np.abs(test.values)
    """
    keys, _ = plain_mission(), plug_in("own", source)
    with pytest.raises(KeyboardInterrupt):
        esabench.run("own", *keys, config_dir="plugs")
    history = esabench.run("own", *keys, config_dir="plugs").table("history")
    assert history.to_dict("records") == [{"epoch": 3, "loss": 0.5}] and not entries("checkpoints")


def test_the_protocols_are_public():
    assert isinstance(Hbos(), esabench.Model) and not isinstance(Hbos(), esabench.Threshold)
    assert isinstance(esabench.thresholds.Fixed(1), esabench.Threshold)


@pytest.mark.slow
def test_a_plug_in_is_ordinary_python_under_benchmark():
    loader = "list(__import__('torch').utils.data.DataLoader(range(8), num_workers=2))"
    scoring("loads", f"np.full(len(test), len({loader}))")
    scoring("exits", "__import__('sys').exit(0)")
    scoring("logs", "np.zeros(len(test), __import__('logging').getLogger(__name__).info('a word of mine'))")
    plug_in("stops", "class Model:\n    def fit(self, train): breakpoint()\n    def score(self, t): return t.values")
    keys = [*plain_mission(), "--config-dir", "plugs", "detectors=[loads,exits,logs,stops]", "chance=false"]
    result = command("benchmark", *keys, input="up\ndown\np 6 * 7 * 1001\ncontinue\n")
    statuses = dict(esabench.results()[["detector", "status"]].to_numpy())
    assert result.code == 1 and statuses == {"loads": "ok", "exits": "failed", "logs": "ok", "stops": "ok"}, result
    assert "called sys.exit(0)" in result.out and "a word of mine" in result.err and "42042" in result.out


def test_hydras_own_keys():
    source = """
        import torch
        class Model:
            def __init__(self, optimizer, limits): self.optimizer, self.limits = optimizer, limits
            def fit(self, train): self.rate = self.optimizer(torch.nn.Linear(1, 1).parameters()).defaults["lr"]
            def score(self, test): return np.abs(test.values) * self.rate * (self.limits == range(2, 5))
    """
    plug_in("own", source)
    keys = ["+detector.model.optimizer={_target_:torch.optim.SGD,_partial_:true,lr:0.1}", *plain_mission()]
    run = esabench.run(
        "own", *keys, "+detector.model.limits={_target_:builtins.range,_args_:[2,5]}", config_dir="plugs"
    )
    assert run.metrics["event_f"] == 1


@pytest.mark.parametrize("words", [["run"], ["benchmark", "chance=false"], ["tune"], ["run", "--resolve"]])
def test_cfg_job_prints_the_config_and_runs_nothing(cli, words):
    result = cli(*words, "detector=hbos", "detector.model.n_bins=7", "--cfg", "job")
    *_, config = yaml.safe_load_all(result.out)
    assert config["detector"]["model"]["n_bins"] == 7 and "hydra" not in config and not list(Path().iterdir())


def test_each_hint_leads_to_the_fix(cli):
    keys = [*plain_mission(), "detector=own"]
    source = "class Model:\n    def __init__(self, gain=np.nan): self.gain = gain\n    def fit(self, train): pass\n"
    flags = plug_in("own", source + "    def score(self, test): return test.values * self.gain")
    assert cli("run", *keys).refused("add --config-dir plugs")
    assert cli("run", *keys, *flags).refused("every score is NaN", "0 / 0")
    assert cli("run", *keys, *flags, "detector.model.gain=1").refused("write +detector.model.gain=1")
    assert cli("run", *keys, *flags, "+detector.model.gain=1").code == 0


METRICS = """
class Hits:
    def __init__(self, gain): self.gain = gain
    def evaluate(self, evidence): return {"rows": self.gain * (evidence.flags & evidence.truth).sum(), "none": None}
"""


def test_a_metric_plugs_in_from_config(cli):
    Path("plugs/metric").mkdir(parents=True)
    Path("plugs/metric/hits.yaml").write_text("{_target_: measures.Hits, gain: 1}")
    Path("plugs/measures.py").write_text(METRICS)
    keys = [*plain_mission(), "--config-dir", "plugs", "metric=[hits]"]
    assert re.search(r"hits_rows +10.000", cli("run", *keys).out)
    out = cli("benchmark", *keys, "detectors=[global_std5]", "chance=false").out
    assert re.search(r"Your own metrics.*global_std5 +10.000 +-", out, re.DOTALL) and ranked("hits_rows") == [10]
    assert "hits_rows" in next(Path("results/reports").glob("*/report.html")).read_text()

    Path("plugs/measures.py").write_text(METRICS.replace("self.gain *", "2 * self.gain *"))
    assert "measures.py has changed" in cli("run", *keys).err and ranked("hits_rows") == [20]
    assert re.search(r"hits_rows +60.000", cli("run", *keys, "metrics.own.hits.gain=3").out)
    assert "metrics.own.hits.gain=3" in cli("report").out and len(entries("scores")) == 1

    assert cli("run", *keys, "metric=hist").refused("Did you mean 'hits'")
    Path("plugs/measures.py").write_text(METRICS.replace("None}", "'text'}"))
    assert cli("run", *keys).refused("'hits' returned a str")


@pytest.mark.parametrize("differing", ["twin.py", "twin_helper.py", "twin_parts/helper.py"])
def test_a_plug_in_never_runs_the_code_of_an_earlier_calls_folder(differing):
    source = """
        import twin_helper
        from twin_parts import helper
        class Model:
            def fit(self, train): pass
            def score(self, test): return np.ones(len(test))
    """
    for folder in ("one", "copy", "two"):
        plug_in("twin", source)
        Path("plugs/twin_parts").mkdir()
        Path("plugs/twin_helper.py").touch()
        Path("plugs/twin_parts/helper.py").touch()
        Path("plugs").rename(folder)
    with Path("two", differing).open("a") as file:
        file.write("\nEDITED = True\n")
    keys = plain_mission()
    first = esabench.run("twin", *keys, config_dir="one")
    with pytest.raises(esabench.EsabenchError, match=f"two/{differing} is hidden by .*one/{differing}"):
        esabench.run("twin", *keys, config_dir="two")
    assert {esabench.run("twin", *keys, config_dir=folder).folder for folder in ("one", "copy")} == {first.folder}
