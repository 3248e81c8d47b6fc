import os
import re
from pathlib import Path

import pytest

import esabench
from esabench.config.composing import Configs
from esabench.experiments.benchmark import Benchmark
from tests.helpers import EXAMPLES, command, entries, mini, plug_in, scoring, stored


@pytest.mark.parametrize(
    ("arguments", "count", "settings"),
    [
        ("experiment=paper_table2", 42, {"events": "all", "silence_always_on": True}),
        ("experiment=paper_table2 mission=mission2 channels=full full_knn=true", 11, {"phase": "21_months"}),
        ("experiment=paper_anomalies_only detector=knn", 4, {"events": "anomalies"}),
        ("experiment=paper_phases channels=lightweight detector=hbos", 9, {"silence_always_on": True}),
        ("experiment=paper_full_to_lightweight", 8, {"channels": "full", "score_channels": "lightweight"}),
        ("experiment=paper_phases mission=demo detectors=[pcc]", 6, {}),
    ],
)
@pytest.mark.quick_cases("*settings0", "*settings5")
def test_the_presets_jobs(arguments, count, settings):
    configs = [planned.job.config for planned in Benchmark(Configs(), arguments.split()).jobs()]
    assert len(configs) == count and all(settings.items() <= config.items() for config in configs)


def test_a_dry_run_lists_the_cheapest_first_and_fetches_nothing(cli):
    keys = ["experiment=paper_table2", "mission=mission1", "detectors=[telemanom_esa,hbos]"]
    out = cli("benchmark", *keys, "dry_run=true").out
    assert re.findall(r"(hbos|telemanom_esa) +to download", out) == ["hbos", "hbos", "telemanom_esa", "telemanom_esa"]
    assert "archives 3.8 GB, grids 6.4 GB" in out and not list(Path().iterdir())


def test_a_dry_run_knows_what_is_cached(cli):
    cli("run", *mini(), "detector=global_std3")
    out = cli("benchmark", *mini(), "detectors=[global_std3,global_std5,hbos]", "chance=false", "dry_run=true").out
    assert re.findall(r"(?<=  )finished|\w+ cached", out) == [
        "finished",
        "scores cached",
        "grid cached",
    ]


def test_a_failure_stops_no_other_job_and_a_rerun_does_only_what_is_missing(cli):
    scoring("raises", "1 / 0")
    scoring("greedy", "np.ones(2**50)")
    scoring("killed", "os.kill(os.getpid(), 9) if not os.path.exists('room') else np.zeros(len(test))")
    keys = [*mini(), "--config-dir", "plugs", "chance=false", "device=cpu"]
    first = cli("benchmark", *keys, "detectors=[raises,greedy,killed,hbos]")
    table = esabench.results().set_index("detector")
    assert first.code == 1 and table["event_f"].notna().sum() == 1 and table["rank"]["hbos"] == 1
    assert dict(table["status"]) == {
        "raises": "failed",
        "greedy": "out_of_memory",
        "killed": "out_of_memory",
        "hbos": "ok",
    }
    assert "ZeroDivisionError" in stored("raises", "run.json")[0]["traceback"]

    Path("room").touch()
    second = cli("benchmark", *keys, "detectors=[killed,hbos]")
    assert second.code == 0 and "[1/1] killed" in second.err


def test_a_time_limit(cli):
    flags = scoring("sleeps", "time.sleep(100)")
    assert cli("run", *mini(), *flags, "detector=sleeps", "timeout=1s", "device=cpu").refused("raise timeout=")
    assert stored(file="run.json")[0]["status"] == "timeout"


COUNTING = """
    class Model:
        def fit(self, train):
            with open("fits", "a") as file:
                print(os.environ.get("OMP_NUM_THREADS"), file=file)
            time.sleep(1)
        def score(self, test):
            return np.abs(np.diff(test.column(test.targets[0]), prepend=0))
"""


@pytest.mark.parametrize(
    "launcher",
    [
        ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"],
        pytest.param(["hydra/launcher=submitit_local"], marks=pytest.mark.slow),
    ],
)
@pytest.mark.slow
def test_a_launchers_workers_share_one_fit(launcher):
    keys = [*mini(), *plug_in("counting", COUNTING), "detector=counting", "device=cpu"]
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    result = command("run", "-m", *keys, "detector.threshold.level=0.01,0.1", *launcher, env=environment)
    assert result.code == 0 and len(stored()) == 2 and len(entries("scores")) == 1, result
    assert result.out.count("sweep over the test split") == 1 and "Trials on the test split" in result.out
    (threads,) = Path("fits").read_text().split()
    assert "joblib" not in launcher[0] or int(threads) <= max(os.cpu_count() // 2, 1)
    assert sorted(map(str, Path().iterdir())) == ["data", "fits", "plugs", "results"]


@pytest.mark.slow
def test_a_sweep_on_validation_carries_no_warning(cli):
    keys = [*mini(), "--config-dir", EXAMPLES, "detector=jumps", "detector.model.lag=1,2", "split=validation"]
    out = cli("run", "-m", *keys).out
    assert "Trials on the validation split" in out and "optimistic" not in out
