import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from esabench.cli import COMMANDS
from esabench.conf_files import CONF, options
from esabench.config.composing import Configs
from esabench.pipeline.job import Job
from tests.helpers import CLASSICAL, CONFORMANCE, EXAMPLES, SHARED, agree, entries, mini, needs_real_data, stored


def test_importing_loads_neither_torch_nor_hydra():
    code = "import sys, esabench; esabench.score, esabench.thresholds; assert not {'torch', 'hydra'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("detector", options("detector", [CONF]))
def test_every_detector_config_builds(detector):
    needed = [f"detector.model.command=['{sys.executable}']"] * (detector == "timeeval")
    needed += ["detector.model.estimator._target_=pyod.models.ts_od.TimeSeriesOD"] * (detector == "series_model")
    job = Job(Configs().resolve("run", [f"detector={detector}", *needed]))
    assert callable(job.build("model", "cpu").score) and callable(job.build("threshold", "cpu").flags)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("rnu", "'run'"),
        ("run detector=hbso", "'hbos'"),
        ("run mission=mision1", "'mission1'"),
        ("run detector=hbos detector.model.nbins=3", "'detector.model.n_bins'"),
        ("run detector=hbos detector.model.n_bins=many", "whole number"),
        ("run chanels=full", "'channels'"),
        ("run channels=[chanel_18]", "'channel_18'"),
        ("run channels=[channel_1]", "target"),
        ("run score_channels=[channel_1]", "not a target"),
        ("run events=anomaly", "'anomalies'"),
        ("run mission.period=30", "like 30s"),
        ("run device=cuda:99", "CUDA"),
        ("run detector=hbos,pcc", "-m"),
        ("run hbos", "key=value"),
        ("run --nonsense", "--nonsense"),
        ("benchmark detectors=[hbos,knnn]", "'knn'"),
        ("benchmark detectros=[hbos]", "'detectors'"),
        ("benchmark overrides.hbso.model.n_bins=3", "'hbos'"),
        ("benchmark channel_sets=[ful]", "'full'"),
    ],
)
def test_a_mistake_is_refused_before_any_work(cli, arguments, phrase):
    command, *settings = arguments.split()
    assert cli(command, *mini(), *settings).refused(phrase)
    assert not Path("data").exists() and not Path("results").exists()


def test_a_run_is_a_readable_folder_that_score_agrees_with(cli):
    result = cli("run", *mini(), "device=cpu")
    folder = Path(result.out.split("Run: ")[1].strip())
    assert folder.parent == Path("results/mission/all/full").absolute() and folder.name[:-7] == "global_std5"
    record, metrics = stored(file="run.json")[0], stored()[0]
    assert (record["format"], record["status"], record["device"]) == (2, "ok", "cpu")
    assert set(record["stages"]) == {"resample", "fit", "score", "threshold", "evaluate"}
    assert pd.read_parquet(folder / "events.parquet")["detected"].mean() == metrics["event_recall"]

    tables = [f"labels={CONFORMANCE / 'mini1/mission'}", "start=2007-01-01", f"end={record['span'][1]}Z"]
    for keys in (mini(), tables):
        assert cli("score", f"alarms={folder / 'alarms.parquet'}", *keys, "out=out.json").code == 0
        assert agree(
            json.loads(Path("out.json").read_text()), {k: metrics[k] for k in ("event_f", "channel_f", "adtqc")}
        )


def test_a_benchmark_ranks_and_a_second_one_computes_nothing(cli):
    keys = [*mini(), "detectors=classical", "chance=false", "overrides.hbos.model.n_bins=20"]
    first, second = cli("benchmark", *keys), cli("benchmark", *keys)
    assert first.code == 0 and first.out == second.out and "[1/" in first.err and "[1/" not in second.err
    ranked = [line.split()[1] for line in first.out.splitlines() if line[:4].strip().isdigit()][:7]
    scores = [stored(name)[0]["event_f"] for name in ranked]
    assert sorted(ranked) == sorted(CLASSICAL) and scores == sorted(scores, reverse=True)
    assert "n_bins: 20" in next(Path("results").glob("*/*/*/hbos-*/config.yaml")).read_text()


def test_a_new_threshold_reuses_the_scores_and_a_new_selection_the_alarms(cli):
    for keys in (["detector=global_std3"], ["detector=global_std5"], ["detector=global_std5", "events=anomalies"]):
        assert cli("run", *mini(), *keys).code == 0
    counts = [len(entries(stage)) for stage in ("scores", "alarms")]
    assert (counts, len(stored())) == ([1, 2], 3)


def test_runs_scored_differently_are_ranked_apart(cli):
    assert cli("run", "-m", *mini(), "events=all,anomalies").out.count("decided") == 2


@pytest.mark.parametrize(("silence", "recall", "key"), [(False, 1, "always_on"), (True, 0, "silenced")])
def test_a_channel_flagged_on_every_row(cli, silence, recall, key):
    result = cli("run", *mini(), "detector.threshold.level=-1", f"silence_always_on={silence}")
    assert stored()[0]["event_recall"] == recall and len(stored(file="run.json")[0][key]) == 6
    assert ("flags every test row" in result.err) != silence


@needs_real_data
def test_real_telemetry_against_nasas_labels(cli):
    keys = [f"mission.path={SHARED / 'real/smap-msl/P-1'}", "mission.period=60s", "mission.test_start=2018-01-01"]
    assert cli("benchmark", "mission=custom", *keys).code == 0
    assert [stored(name)[0]["events"] for name in CLASSICAL] == [3] * 7


def test_help_loads_no_library():
    code = (
        "import sys; from esabench.cli import main; main(['--help']); main(['run', '--help']);"
        "assert not {'numpy', 'pandas', 'hydra', 'rich'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_shows_its_keys_and_an_example(cli, name):
    assert f"\n  {name} " in cli("--help").out
    text = cli(name, "--help").out
    assert f"example: esabench {name} " in text
    assert all(f"  {key}:" in text for key in Configs().resolve(name, []))


def test_lists_include_the_users_own(cli):
    text = cli("list", "--config-dir", EXAMPLES).out
    assert all(name in text for name in ("windowed_iforest", "mission2", "paper_phases", "Example: sudden changes."))
    assert cli("list", "detector").refused("'detectors'")
