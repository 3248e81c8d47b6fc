"""What `score` makes of tables from other tools, and of its own."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.data.formats.spreadsheet import to_csv
from tests.helpers import T0, at, write_mission, write_tables

TIMES = pd.date_range(T0, periods=200, freq="s", name="timestamp")
ROWS = np.arange(200)
TRUTH, OUTPUT = ((ROWS >= 150) & (ROWS < 160)) * 1, (ROWS == 20) * 1
NOISE = np.random.default_rng(0).uniform(0, 0.1, 200)
TRUTH_NAMES = ["label", "is_anomaly", "Anomaly", "ground_truth", "y_true", "is_anomaly_a"]


def found_and_false(alarms, channel="a", start=0, end=199, **keys):
    write_tables("tables", [("e", channel, 150, 159)], [channel, "b"])
    metrics = esabench.score(alarms, labels="tables", start=at(start), end=at(end), **keys)
    return metrics["detected_events"], metrics["false_alarms"]


def rows(columns):
    return pd.DataFrame(columns, TIMES)


def windows(columns):
    return pd.DataFrame({"start": TIMES, "end": TIMES + pd.Timedelta("1s"), **columns})


@pytest.mark.parametrize("layout", [rows, windows])
@pytest.mark.parametrize("truth", TRUTH_NAMES)
def test_an_output_beside_the_truth_is_the_one_that_is_scored(layout, truth):
    for name in ("predicted", "y_pred", "Predicted Label", "alarm"):
        assert found_and_false(layout({truth: TRUTH, name: OUTPUT})) == (0, 1), name
    for name in ("raw_score", "score", "anomaly_score"):
        assert found_and_false(layout({truth: TRUTH, name: OUTPUT + NOISE}), threshold=0.5) == (0, 1), name


@pytest.mark.parametrize("layout", [rows, windows])
@pytest.mark.parametrize("threshold", [None, 0.5])
@pytest.mark.parametrize(("name", "values"), [("iforest", OUTPUT), ("mse", NOISE), ("a", OUTPUT), ("flag", OUTPUT)])
def test_a_column_that_may_be_the_truth_is_refused_beside_one_that_may_be_the_output(layout, threshold, name, values):
    with pytest.raises(esabench.EsabenchError, match=rf" {name}\b"):
        found_and_false(layout({"is_anomaly": TRUTH, name: values}), threshold=threshold)


def test_nabs_results_are_scored_by_their_anomaly_score():
    table = rows({"value": NOISE, "anomaly_score": OUTPUT, "raw_score": TRUTH, "label": TRUTH, "S(t)_standard": 0})
    assert found_and_false(table, threshold=0.5) == (0, 1)
    with pytest.raises(esabench.EsabenchError, match="threshold="):
        found_and_false(table)


def test_the_truth_alone_is_no_output():
    with pytest.raises(esabench.EsabenchError, match="no detector's output"):
        found_and_false(rows({"ground_truth": TRUTH}))


def test_telemetry_remarks_and_the_plain_truth_may_stand_beside_flags():
    assert found_and_false(rows({"a": NOISE, "model": "mine", "y_true": TRUTH, "is_anomaly": OUTPUT})) == (0, 1)
    assert found_and_false(rows({"a": OUTPUT, "b": 0, "ground_truth": TRUTH})) == (0, 1)


@pytest.mark.parametrize("dtype", [float, object, "boolean"])
def test_flags_may_begin_empty_in_a_series_a_frame_or_a_file(dtype):
    flags = pd.Series(TRUTH == 1, TIMES).astype(dtype).mask(ROWS < 5)
    flags.rename("is_anomaly").to_csv("flags.csv")
    for alarms in (flags, flags.rename("a"), flags.rename("label"), flags.to_frame("a"), "flags.csv"):
        assert found_and_false(alarms) == (1, 0)


def test_a_series_may_hold_scores_and_needs_times():
    assert found_and_false(pd.Series(TRUTH + NOISE, TIMES), threshold=0.5) == (1, 0)
    with pytest.raises(esabench.EsabenchError, match="times as its index"):
        found_and_false(pd.Series(TRUTH))


@pytest.mark.parametrize("period", [None, "1s"])
def test_rows_around_the_test_set_are_not_scored_but_none_inside_may_lack(period):
    table = rows({"is_anomaly": TRUTH | OUTPUT | (ROWS == 195)})
    assert found_and_false(table, start=100, end=190, period=period) == (1, 0)
    with pytest.raises(esabench.EsabenchError, match="give a row for each"):
        found_and_false(table.drop(TIMES[120]), start=100, end=190, period=period)


@pytest.mark.parametrize("name", ["-12V", "+5V", "=bus", "@temp", "'quoted"])
def test_names_that_are_escaped_for_spreadsheets_read_back(name):
    for table in (
        pd.DataFrame({"channel": [name], "start": at(150), "end": at(155)}),
        rows({name: TRUTH}).reset_index(),
    ):
        Path("alarms.csv").write_text(to_csv(table))
        assert found_and_false("alarms.csv", name) == (1, 0)


def test_the_alarms_that_apply_writes_score_as_the_run_did(cli):
    keys = write_mission({"-12V": NOISE + 9 * TRUTH}, [("e", "-12V", 150, 159)])
    run = esabench.run("global_std5", *keys, "keep_model=true")
    assert cli("apply", f"run={run.folder}", "data=mission/telemetry.csv", "out=alarms.csv").code == 0
    assert cli("score", "alarms=alarms.csv", *keys, "out=metrics.json").code == 0
    assert json.loads(Path("metrics.json").read_text())["channel_f"] == run.metrics["channel_f"] == 1
