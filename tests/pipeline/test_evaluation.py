import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.config.composing import Configs
from esabench.config.overrides import as_typed
from esabench.dataset.dataset import Dataset
from esabench.dataset.row_labels import row_scores
from esabench.metrics.uncertainty import Bootstrap
from esabench.store.runs import all_runs
from scripts.benchmarks.coverage import coverage
from tests.helpers import agree, mini, stored, write_mission


@pytest.fixture
def mission():
    """Three events in 200 test rows; GlobalSTD flags rows 222-229, 260-264 and, falsely, 380."""
    a, b = np.arange(400) % 2 + 0.5, np.arange(400) % 2 + 0.5
    a[222:230], b[260:265], b[380] = 9, 9, 7
    labels = [("x", "a", 220, 229), ("x", "b", 225, 229), ("y", "b", 260, 264), ("z", "a", 300, 300)]
    keys = write_mission({"a": a, "b": b}, labels)
    Path("mission/anomaly_types.csv").write_text("ID,Class,Category\nx,p,Anomaly\ny,p,Rare Event\nz,q,Anomaly\n")
    return keys


@pytest.mark.parametrize(
    ("events", "hits", "true"), [("all", 13, 16), ("anomalies", 8, 11), ("{Class:p}", 13, 15), ("{Class:q}", 0, 1)]
)
def test_points_of_unselected_events_are_left_out(cli, mission, events, hits, true):
    assert cli("run", *mission, f"events={events}").code == 0
    assert agree(stored()[0], {"point_precision": hits / (hits + 1), "point_recall": hits / true})


def test_breakdowns(cli, mission):
    assert cli("run", *mission, "metrics.delta=3").code == 0
    (run,) = all_runs(Path("results"))
    assert run.table("events")[["dimensionality", "locality", "length"]].to_numpy().tolist() == [
        ["multivariate", "global", "subsequence"],
        ["univariate", "global", "subsequence"],
        ["univariate", "local", "point"],
    ]
    recall = run.table("breakdown").set_index("kind")["recall"]
    assert agree(recall, {"Anomaly": 0.5, "Rare Event": 1, "p": 1, "q": 0, "univariate": 0.5, "local": 0})
    assert run.table("channels")[["event_recall", "false_alarms"]].to_numpy().tolist() == [[0.5, 0], [0.5, 1]]
    assert agree(
        run.metrics, {"median_delay_seconds": 1, "false_alarms_per_30_days": 30 * 86400 / 199, "tapr_delta": 3}
    )
    blocks = run.table("blocks").drop(columns="start").sum()
    assert blocks.tolist() == pytest.approx([3, 2, 1, 3, 199 - 13])


def test_kinds_follow_the_scored_channels(cli, mission):
    cli("run", *mission, "score_channels=[b]")
    events = all_runs(Path("results"))[0].table("events")
    assert events[["event", "dimensionality"]].to_numpy().tolist() == [["x", "univariate"], ["y", "univariate"]]


def test_errors_in_raw_units_are_scaled_before_channels_are_compared():
    keys = write_mission({"a": [0, 2, 1, 1], "b": [0, 200, 1, 1]}, test_start=2)
    data = Dataset(Configs().resolve("run", [*map(as_typed, keys)]))
    errors = np.array([[3, 100], [np.nan, 100], [np.nan, np.nan]])
    assert esabench.Standardizer(binary=False).fit(data.train).scale.tolist() == [1, 100]
    np.testing.assert_array_equal(row_scores(data, errors, True), [3, 1, np.nan])
    np.testing.assert_array_equal(row_scores(data, errors, False), [100, 100, np.nan])


def test_chance_is_set_apart_and_seeds_are_averaged(cli):
    out = cli("benchmark", *mini(), "detectors=[global_std5,iforest]", "seeds=[1,2]").out
    means = re.sub(r" ± [\d.]+", "", out.split("How sure")[0])
    lines = {line[6:].split()[0]: line.split() for line in means.splitlines()[5:] if line[6:].strip()}
    assert all(lines[name][-1] == "chance" for name in ("random", "input_norm", "untrained", "always_on"))
    values = [run["event_f"] for run in stored("iforest")]
    assert len(values) == 2 and len(stored("global_std5")) == 1
    assert f"{np.mean(values):.3f}" in lines["iforest"][2] and f"± {np.std(values, ddof=1):.3f}" in out
    assert lines["iforest"][5].endswith("*")  # Nothing beats always_on's alarming precision.
    assert agree(stored("always_on")[0], {"event_recall": 1, "event_precision": 0, "auc_roc": 0.5})


def test_without_training_labels_chance_flags_one_percent(cli):
    keys = write_mission({"a": np.random.default_rng(0).normal(size=20_000)})
    for name in ("random", "input_norm", "untrained"):
        cli("run", *keys, f"detector={name}")
        assert 60 < stored(name)[0]["false_alarms"] < 140


def test_the_interval_covers_about_as_often_as_it_claims():
    assert 0.89 <= coverage(65, 0.6, 30, 1, trials=150) < 0.99


def test_a_paired_lead_is_sharper_than_two_intervals():
    rng, bootstrap = np.random.default_rng(0), Bootstrap()
    counts = {"start": 0, "events": 2, "detected": rng.integers(3, size=50), "false_alarms": rng.integers(3, size=50)}
    better = pd.DataFrame(counts | {"alarmed_nominal_seconds": 0, "nominal_seconds": 1})
    worse = better.assign(false_alarms=better["false_alarms"] + (np.arange(50) < 8))
    assert bootstrap.intervals([better], 0.5)["event_f_low"] < bootstrap.intervals([worse], 0.5)["event_f_high"]
    assert bootstrap.lead([better], [worse], 0.5)[0] > 0 and bootstrap.lead([better], [better], 0.5) == [0, 0]
