from pathlib import Path

import numpy as np
import pytest

import esabench
from tests.helpers import EXAMPLES, entries, mini, plug_in, scoring, stored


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
