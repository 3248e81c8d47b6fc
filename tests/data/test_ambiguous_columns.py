"""Columns that could be taken for something else are read rightly, or refused by name."""

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench import EsabenchError
from tests.helpers import at, write_tables

TIMES = pd.date_range("2020-01-01", periods=200, freq="min")
EVENT = np.isin(np.arange(200), range(150, 160))
TABLE = pd.DataFrame({"timestamp": TIMES, "volt": np.random.default_rng(0).normal(28, 0.1, 200), "anomaly": 1 * EVENT})


def loaded(table):
    table.to_csv("pump.csv", index=False)
    return esabench.load("mission.path=pump.csv", f"mission.test_start={at(6000)}")[0]


@pytest.mark.parametrize(
    ("columns", "threshold", "named"),
    [
        ({"result": np.where(np.roll(EVENT, 30), "ALERT", "OK")}, None, "result"),
        ({"prediction": TABLE["volt"], "error": 9.0 * EVENT}, 5, "may be a forecast"),
        ({"prediction": TABLE["volt"]}, None, "may be a forecast"),
    ],
)
def test_neither_the_truth_nor_a_forecast_is_scored(columns, threshold, named):
    write_tables("tables", [("e", "a", 9000, 9540)])
    with pytest.raises(EsabenchError, match=named):
        esabench.score(TABLE.drop(columns="volt").assign(**columns), "tables", at(0), at(199 * 60), threshold=threshold)


def test_series_that_take_turns_are_channels_of_their_own():
    other = TABLE.assign(timestamp=TIMES + pd.Timedelta("7s"), volt=33.0, sat="B")
    train = loaded(pd.concat([TABLE.assign(sat="A"), other]).sort_values("timestamp"))
    assert train.targets == ["volt.A", "volt.B"] and set(train.column("volt.B")) == {33}


def test_a_state_that_cycles_on_regular_rows_is_a_channel():
    assert loaded(TABLE.assign(mode=["safe", "nominal"] * 100)).columns == ["volt", "mode"]


def test_an_angle_of_attack_is_telemetry():
    assert loaded(TABLE.assign(angle_of_attack=np.arange(200) % 12)).targets == ["volt", "angle_of_attack"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": 2 * EVENT}, "y marks the labelled events"),
        ({"comment": np.where(EVENT, "stuck valve", "")}, "comment marks the labelled events"),
        ({"side": np.repeat(["1A", "2A"], 100)}, "Categorical"),
    ],
)
def test_what_may_be_labels_or_states_is_refused(columns, message):
    with pytest.raises(EsabenchError, match=message):
        loaded(TABLE.assign(**columns))
