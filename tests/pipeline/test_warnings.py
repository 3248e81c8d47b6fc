import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import esabench
from esabench import console
from esabench.config.composing import Configs
from esabench.experiments.launch import plan
from esabench.pipeline.run_job import find_or_run
from tests.helpers import entries, plain_mission, plug_in, scoring, stored, waves, write_mission
from tests.pretend.cuda import pretend_cuda

WARNS = """
from esabench.console import warn

class Model:
    def fit(self, train): warn("from fit")
    def score(self, test):
        warn(f"from {len(test)} rows")
        return test.column("a")
"""


def unlabelled_training():
    return write_mission({"a": waves(6000)[:, 0]}, [("e", "a", 4000, 4010)])


def printed_afresh(cli, *arguments):
    console._warned.clear()
    return cli(*arguments).err


@pytest.mark.parametrize("command", [["run", "detector=hbos"], ["benchmark", "detectors=[hbos]", "chance=false"]])
def test_a_run_that_is_found_prints_its_warnings_again(cli, command):
    keys = unlabelled_training()
    (warning,) = esabench.run("hbos", *keys).record["warnings"]
    assert "No training row is labelled" in warning and warning in printed_afresh(cli, *command, *keys)


def test_a_cached_stage_gives_its_warnings_to_a_later_run():
    plug_in("warns", WARNS)
    keys = unlabelled_training()
    for more in (["keep_model=true"], ["detector.threshold.level=9"], ["post.merge_gap=3s"]):
        run = esabench.run("warns", *keys, *more, config_dir="plugs")
        assert run.record["warnings"] == ["from fit", "from 3000 rows"]  # And none from the probe's slices.
    plain, merged = (esabench.run("hbos", *keys, *more).record["warnings"] for more in ([], ["post.merge_gap=3s"]))
    assert plain == merged != []


def test_every_job_on_a_dataset_gets_its_warnings_and_no_other_job_does():
    keys = plain_mission()
    labels = Path("mission/labels.csv")
    labels.write_text(labels.read_text() + labels.read_text().splitlines()[-1] + "\n")
    for planned in plan(Configs(), [[*keys, f"detector={name}"] for name in ("global_std3", "global_std5")]):
        assert ["repeated" in text for text in find_or_run(planned.job).warnings] == [True]
    assert esabench.run("global_std5", *plain_mission()).record["warnings"] == []


def test_a_detector_that_is_always_on_keeps_that_warning(cli):
    cli("run", *scoring("loud", "np.ones(len(test))"), "detector=loud", *plain_mission())
    assert "flags every test row" in stored(file="run.json")[0]["warnings"][0]


def test_a_damaged_cache_entry_is_no_warning_of_the_run(capfd):
    keys = plain_mission()
    esabench.run("global_std5", *keys)
    np.save(entries("scores")[0] / "scores.npy", [0])
    assert esabench.run("global_std3", *keys).record["warnings"] == [] and "damaged" in capfd.readouterr().err


def test_cuda_says_when_it_hands_back_a_network_that_was_trained_on_a_cpu(cli):
    tiny = ["max_epochs=1", "max_steps=1", "detector.model.units=2"]
    network = ["run", "detector=dc_vae_esa_std3", *tiny, *(keys := unlabelled_training())]
    assert "on a CPU" not in printed_afresh(cli, *network, "device=cpu")
    cli("run", "detector=global_std5", *keys, "device=cpu")
    with pretend_cuda():
        assert "on a CPU" in printed_afresh(cli, *network, "device=cuda")
        assert "on a CPU" in printed_afresh(cli, *network, "device=cuda", "detector.threshold.level=4")
        assert "on a CPU" not in printed_afresh(cli, "run", "detector=global_std5", *keys, "device=cuda")


def test_threads_that_build_entries_side_by_side_keep_their_warnings_apart():
    both = threading.Barrier(2, timeout=30)

    def build(name):
        with console.recording() as own:
            both.wait()
            console.warn(name)
            both.wait()
        return own

    with console.recording() as every, ThreadPoolExecutor(2) as pool:
        assert list(pool.map(build, "ab")) == [["a"], ["b"]] and sorted(every) == ["a", "b"]
