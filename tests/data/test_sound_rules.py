"""With no key given, a user's data is prepared without the official code's leaks, and the paper's data with them."""

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench import EsabenchError
from tests.helpers import OFFICIAL, at, write_tables

KEYS = ("mission.path=pump.csv", "mission.test_start=2024-01-01T16:40")
COUNTER = "mission.monotonic=[count]"
FIRST_TEST_ROW = 1000


def pump(events=(), rows=2000):
    times = pd.date_range("2024-01-01", periods=rows, freq="min", name="timestamp")
    table = pd.DataFrame({"volt": np.random.default_rng(0).uniform(27, 29, rows), "anomaly": 0}, times)
    for first, stop in events:
        table.loc[times[first:stop], ["volt", "anomaly"]] = [48.0, 1]
    return table


def counted(values, *keys):
    """Return the steps that detectors get for a counter, on all rows."""
    pump().assign(count=values).to_csv("pump.csv")
    return np.concatenate([part.column("count") for part in esabench.load(*KEYS, COUNTER, *keys)])


def test_labels_change_the_values_only_under_the_official_rules():
    table = pump(rows=3000)
    table.index = table.index[0] + pd.to_timedelta(np.random.default_rng(1).integers(20, 100, 3000).cumsum(), "s")
    table.iloc[1200::40, 0] = 48.0
    table.to_csv("unlabelled.csv", index_label="timestamp")
    table.assign(anomaly=(table["volt"] > 40) * 1).to_csv("pump.csv", index_label="timestamp")
    plain = esabench.load("mission.path=unlabelled.csv", KEYS[1])[1].values
    assert np.array_equal(esabench.load(*KEYS)[1].values, plain)
    assert (esabench.load(*KEYS, *OFFICIAL)[1].values > 40).sum() > (plain > 40).sum()


def test_training_and_validation_end_before_the_first_test_row():
    pump([(FIRST_TEST_ROW, FIRST_TEST_ROW + 10)]).to_csv("pump.csv")
    train, test = esabench.load(*KEYS)
    assert (len(train), len(test)) == (1000, 1000) and not train.labelled().any()
    assert train.raw("volt").values.max() < 40
    _, validation = esabench.load(*KEYS, "mission.validation_start=2024-01-01T12:00", "split=validation")
    assert validation.times[-1] == train.times[-1]
    assert esabench.load(*KEYS, *OFFICIAL)[0].times[-1] == test.times[0]


def test_an_event_across_the_test_start_is_found():
    pump([(995, 1030), (1500, 1520)]).to_csv("pump.csv")
    run = esabench.run("global_std5", *KEYS)
    assert (run.metrics["detected_events"], run.metrics["false_alarms"]) == (2, 0)
    assert (run.config["mission"]["causal"], run.config["edge_events"]) == (True, "clip")
    assert esabench.run("global_std5", *KEYS, *OFFICIAL).metrics["false_alarms"] == 1


@pytest.mark.parametrize(("channels", "false_alarms"), [(2, 0), (76, 1)])
def test_tables_alone_are_scored_by_the_official_rule_only_if_they_are_esas(channels, false_alarms):
    names = [f"channel_{number + 1}" for number in range(channels)]
    write_tables("tables", [("id_1", "channel_1", 5, 20), ("id_2", "channel_1", 50, 60)], names)
    alarms = pd.DataFrame({"start": [at(10)], "end": [at(15)]})
    assert esabench.score(alarms, "tables", at(10), at(100))["false_alarms"] == false_alarms


def test_the_demo_keeps_the_official_rules():
    run = esabench.run("global_std5", "mission=demo", "phase=10_days", "channels=channel_6")
    assert (run.config["mission"]["causal"], run.config["edge_events"]) == (False, "drop")


@pytest.mark.parametrize(
    ("first", "bits", "direction", "lowest"),
    [(60_000, 16, 1, 0), (0, 8, 1, 0), (2**32 - 15_000, 32, 1, 0), (5000, 14, -1, 0), (30_000, 16, 1, -(2**15))],
)
def test_a_counter_gives_its_own_steps_through_a_wrap(first, bits, direction, lowest, capfd):
    steps = direction * np.random.default_rng(0).integers(10, 13, 2000)
    steps[0], steps[1500] = direction * 11, direction * 40
    assert np.array_equal(counted((first + steps.cumsum() - lowest) % 2**bits + lowest), steps)
    assert "warning" not in capfd.readouterr().err


@pytest.mark.parametrize(("step", "last"), [(11, 15_389), (60, 513_940), (1, 2000)])
def test_a_reset_is_no_wrap(step, last, capfd):
    values = last + step * (np.arange(2000) - 1399)
    values[1400:] -= values[1400]
    assert counted(values)[1400] == -last
    assert "reset 1 times, first at 2024-01-01T23:20" in capfd.readouterr().err


def test_a_counter_raises_no_alarm_at_the_edge_of_a_file_or_at_a_wrap_there():
    count = (50_000 + np.random.default_rng(0).integers(10, 13, 2000).cumsum()) % 2**16
    table = pump().assign(count=count)
    table.to_csv("pump.csv")
    run = esabench.run("global_std5", *KEYS, COUNTER, "keep_model=true")
    wrap = int(count.argmin())
    assert run.metrics["alarms"] == 0 and run.apply(table[wrap - 1 : wrap + 50]).empty
    table.iloc[wrap + 20 :, -1] += 100
    assert list(run.apply(table[wrap - 1 : wrap + 50])["start"]) == [table.index[wrap + 20]]


@pytest.mark.parametrize("earlier", [1e9 + np.arange(1000) % 7 / 100, np.full(1000, 1e9), np.full(1000, np.nan)])
def test_later_values_never_show_in_the_training_rows(earlier):
    trained = []
    for later in (1e9 + 5, 2e9):
        pump().assign(level=np.r_[earlier, later + np.arange(1000) % 3]).to_csv("pump.csv")
        train, test = esabench.load(*KEYS)
        trained.append(train.column("level").copy())
        assert later == 2e9 or np.ptp(test.column("level")) == 2
    assert np.array_equal(*trained)


@pytest.mark.parametrize(("year", "key"), [(2124, "end"), (2025, "end"), (1924, "start")])
def test_a_mistyped_year_is_refused(year, key):
    table = pump().reset_index()
    table.loc[1700, "timestamp"] = table.loc[1700, "timestamp"].replace(year=year)
    table.to_csv("pump.csv", index=False)
    with pytest.raises(EsabenchError, match=f"dated {year}-01-02T04:20.*mission.{key}"):
        esabench.load(*KEYS)
    train, test = esabench.load(*KEYS, "mission.start=2024-01-01", "mission.end=2024-01-02T09:19")
    assert len(train) + len(test) == 2000
