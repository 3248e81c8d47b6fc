"""One's own data gives the right figure or a word of warning, and never a figure from a wrong reading."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.config.composing import Configs
from esabench.data.mission.findings import offset_of, round_step
from esabench.data.mission.mission import Mission
from esabench.detectors.timeeval import TimeEval
from esabench.pipeline.job import Job
from esabench.plug_in_calls import scores_of
from tests.helpers import OFFICIAL, SECOND, T0, at, telemetry, write_mission, write_tables

NOISE = np.random.default_rng(0).uniform(-1, 1, (2, 600))
EVENT = np.isin(np.arange(600), range(450, 470))
COLUMNS = {"a": NOISE[0] + 30 * EVENT, "b": NOISE[1]}
LABELS = [("e", "a", 450, 470)]
FRAME = pd.DataFrame({"timestamp": pd.date_range(T0, periods=600, freq="1s"), **COLUMNS})


def job(keys):
    return Job(Configs().resolve("run", keys))


def test_one_file_needs_only_its_path_and_the_start_of_the_test():
    FRAME.assign(mode="on", remark="", Label=EVENT).to_csv("pump.csv")
    keys = ["mission.path=pump.csv", f"mission.test_start={at(300)}"]
    train, _ = esabench.load(*keys)
    assert (train.columns, train.targets, train.period) == (["a", "b", "mode"], ["a", "b"], pd.Timedelta("1s"))
    run = esabench.run("global_std5", *keys)
    assert run.record["mission"] == "pump" and run.metrics["events"] == 1 and run.metrics["event_f"] > 0.99


@pytest.mark.parametrize("form", ["a column for one channel", "a row for each sample"])
def test_labels_of_single_channels_in_one_file(form):
    if form == "a column for one channel":
        FRAME.assign(is_anomaly_a=EVENT.astype(float)).to_parquet("one.parquet")
    else:
        rows = FRAME.melt("timestamp", var_name="parameter")
        rows.assign(anomaly=rows["value"] > 6).to_parquet("one.parquet")
    catalog = Mission(Path("one.parquet")).catalog
    assert catalog.targets == ["a", "b"]
    assert catalog.labels.to_numpy().tolist() == [["id_1", "a", T0.value + 450 * SECOND, T0.value + 469 * SECOND, 1]]


def test_a_label_column_of_another_name_is_never_a_channel():
    FRAME.assign(broken=EVENT.astype(int)).to_csv("pump.csv", index=False)
    keys = ["mission.path=pump.csv", f"mission.test_start={at(300)}"]
    with pytest.raises(esabench.EsabenchError, match=r"mission\.label_column"):
        esabench.load(*keys)
    assert esabench.load(*keys, "mission.label_column=broken")[0].columns == ["a", "b"]


def test_the_usual_step_is_the_one_that_could_have_been_typed():
    keys = write_mission(COLUMNS, LABELS)
    assert job([key for key in keys if "period" not in key]).key == job(keys).key
    assert [round_step(step) for step in (59_980_000_000, 18 * SECOND, 125_000_000)] == [60e9, 18e9, 125e6]


def test_a_small_signal_on_a_large_offset(capfd):
    keys = write_mission(COLUMNS | {"a": COLUMNS["a"] + 1e9}, LABELS)
    _, test = esabench.load(*keys)
    np.testing.assert_allclose(test.column("a"), COLUMNS["a"][300:], atol=1e-5)
    np.testing.assert_allclose(test.raw("a").values, COLUMNS["a"][300:], atol=1e-5)
    assert "a varies too little around 1000000000 " in capfd.readouterr().err
    data = job(keys).dataset
    assert data.fingerprint != data.mission.fingerprint
    differenced = job([*keys, *OFFICIAL, "mission.monotonic=[a]"]).dataset
    assert differenced.fingerprint == data.mission.fingerprint


def test_what_float32_keeps_has_no_offset():
    noise = NOISE[0]
    kept = [noise, 300 + noise, np.full(600, 1e9 + 1), 1e9 * noise, (1e9 + 99 * noise).astype(np.float32).astype(float)]
    assert not any(offset_of(values) for values in [*kept, np.where(EVENT, 0.3, 0.1 + 0.2)])
    assert offset_of(1e9 + 30.0 * EVENT) == 1e9


def test_a_clock_that_fell_back_does_not_stretch_the_grid(capfd):
    keys = write_mission(COLUMNS, LABELS)
    frame = FRAME.copy()
    frame.loc[100:102, "timestamp"] = pd.date_range("1970-01-01", periods=3, freq="1s")
    frame.to_csv("mission/telemetry.csv", index=False)
    assert len(esabench.load(*keys)[0]) == 300 and "1970-01-01" in capfd.readouterr().err
    assert job(keys).key == job([*keys, f"mission.start='{at(0)}'"]).key


def test_a_clock_that_jumped_ahead_is_mentioned(capfd):
    keys = write_mission(COLUMNS, LABELS)
    frame = FRAME.copy()
    frame.loc[500:, "timestamp"] = pd.date_range("2038-01-19", periods=100, freq="1s")
    frame.to_csv("mission/telemetry.csv", index=False)
    assert job([*keys, "mission.period=1min"]).dataset.key and "to 2038-01-19" in capfd.readouterr().err


def test_the_official_rules_leave_a_wrap_in_and_say_so(capfd):
    keys = write_mission({"a": np.arange(600) % 256, "b": np.arange(600)})
    esabench.load(*keys, *OFFICIAL, "mission.monotonic=[a,b]")
    (warning,) = capfd.readouterr().err.splitlines()
    assert "a is in mission.monotonic, but wraps or is reset 2 times" in warning and at(256) in warning


def test_a_refused_channel_has_no_key_under_which_to_find_old_results():
    keys = [*write_mission({"V12": NOISE[0], "b": NOISE[1]}), f"mission.start='{at(0)}'", f"mission.end='{at(599)}'"]
    file = Path("mission/telemetry.csv")
    file.write_text(file.read_text().replace("V12", "V-12"))
    assert job([*keys, "channels=[b]"]).key
    with pytest.raises(esabench.EsabenchError, match="no column 'V12'"):
        job(keys).finished()


def test_categories_in_the_labels():
    folder = write_tables("m", [("e", "a", 1, 2), ("gap", "a", 5, 6), ("gap", "b", 5, 6)])
    labels = pd.read_csv(folder / "labels.csv")
    labels.assign(Category=["Anomaly", "communication gap", ""]).to_csv(folder / "labels.csv", index=False)
    catalog = Mission(folder).catalog
    assert list(catalog.labels["code"]) == [1, 3, 3] and catalog.has_categories_in_labels
    for last, why in [("Rare Event", "differs from gap's"), ("Gap", "must be one of")]:
        labels.assign(Category=["Anomaly", "Communication Gap", last]).to_csv(folder / "labels.csv", index=False)
        with pytest.raises(esabench.EsabenchError, match=f"row 4: Category '{last}' {why}"):
            Mission(folder)


def test_a_label_that_outlasts_the_data_counts():
    keys = [*write_mission(COLUMNS, [*LABELS, ("late", "b", 590, 600)]), *OFFICIAL]
    metrics = esabench.run("global_std5", *keys).metrics
    assert (metrics["events"], metrics["label_rows_left_out"]) == (2, 0)
    assert [len(list(job(each).store.run_keys())) for each in (keys, [*keys, "channels=[a]"])] == [1, 2]


def test_an_event_across_the_edge_of_the_span(capfd):
    keys = write_mission(COLUMNS, LABELS, test_start=460)
    dropped = esabench.run("always_on", *keys, "edge_events=drop")
    assert "edge_events=clip" in capfd.readouterr().err
    clipped = esabench.run("always_on", *keys)
    assert (dropped.metrics["events"], clipped.metrics["detected_events"]) == (0, 1)
    assert dropped.record["comparable"] != clipped.record["comparable"] and len(esabench.results()) == 2

    alarms = pd.DataFrame({"start": [at(460)], "end": [at(465)]})
    assert esabench.score(alarms, "mission", at(460), at(465), edge_events="clip")["event_f"] == 1
    with pytest.raises(esabench.EsabenchError, match="edge_events"):
        esabench.score(alarms, "mission", at(460), at(465), edge_events="cut")


@pytest.mark.parametrize(
    ("column", "threshold"),
    [({"is_anomaly": [0, 1]}, None), ({"Verdict": ["nominal", "anomaly"]}, None), ({"score": [0.1, 0.9]}, 0.5)],
)
def test_windows_with_a_verdict_or_a_score_each(column, threshold):
    windows = pd.DataFrame({"start": [at(400), at(450)], "end": [at(420), at(470)], **column})
    assert esabench.score(windows, write_tables("m", LABELS), at(300), at(599), threshold=threshold)["event_f"] == 1


class Returns:
    def __init__(self, scores):
        self.score = lambda test: scores


def test_scores_in_a_data_frame_go_by_name_and_time():
    data = telemetry([[1, 2], [3, 4]], train=False)
    frame = pd.DataFrame(data.values, data.times, data.columns)
    for scores in (frame.iloc[::-1, ::-1], pd.DataFrame(data.values)):
        assert scores_of("mine", Returns(scores), data).tolist() == [[1, 2], [3, 4]]
    with pytest.raises(esabench.EsabenchError, match="no column for c1"):
        scores_of("mine", Returns(frame.rename(columns={"c1": "other"})), data)


@pytest.mark.parametrize("parameters", [{}, {"target_channels": ["c1", "c0"]}])
def test_a_timeeval_programs_columns_reach_their_channels(parameters):
    program = (
        "import csv, json, sys; request = json.loads(sys.argv[1])\n"
        "names = request['customParameters'].get('target_channels') or ['c1', 'c0']\n"
        "rows = [[row[name] for name in names] for row in csv.DictReader(open(request['dataInput']))]\n"
        "with open(request['dataOutput'], 'w') as file: csv.writer(file).writerows(rows)"
    )
    model, data = TimeEval([sys.executable, "-c", program], parameters, trains=False), telemetry([[1, 2], [3, 4]])
    model.fit(data)
    assert model.score(data).tolist() == [[1, 2], [3, 4]]
