"""Single files as dashboards, databases and public benchmarks export them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench import EsabenchError
from esabench.data.formats.reading import Reading
from esabench.data.mission.archive import open_source
from esabench.data.mission.mission import Mission
from esabench.data.mission.samples import SampleReader
from esabench.files import digest
from tests.helpers import write_tables

ROWS = 60
TIMES = pd.date_range("2024-01-01", periods=ROWS, freq="min", unit="ns")
VOLT = np.random.default_rng(0).normal(size=ROWS).round(3)
FILE = Path("input.csv")


def flags(*rows):
    return np.isin(np.arange(ROWS), rows).astype(int)


PLAIN = pd.DataFrame({"timestamp": TIMES, "volt": VOLT, "anomaly": flags(*range(20, 25), *range(40, 45))})


def opened(table, **reading):
    FILE.write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return Mission(FILE, reading=Reading(**reading))


def channels(mission):
    return list(mission.catalog.channels.index)


def levels(mission):
    """Return the distinct values of each channel."""
    return {name: sorted(set(mission.reader.channel(name).values)) for name in channels(mission)}


def has_plain_fingerprint(mission):
    members = ["channels.csv", "labels.csv", "telemetry.csv"]
    return mission.fingerprint == digest([(member, mission.source.signature(member)) for member in members])


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("changepoint", flags(20, 25, 40, 45)),
        ("Change Point", flags(3)),
        ("anomaly_type", np.where(PLAIN["anomaly"], "drift", "")),
    ],
)
def test_further_labels_are_no_channel(header, cells, capfd):
    assert channels(opened(PLAIN.assign(**{header: cells}))) == ["volt"]
    assert header in capfd.readouterr().err


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("fault_class", 2 * flags(*range(20, 25)) + 3 * flags(*range(40, 45))),
        ("onset", flags(20, 40)),
        ("healthy", PLAIN["anomaly"] == 0),
    ],
)
def test_the_user_decides_on_a_column_that_only_marks_the_events(header, cells):
    opened(PLAIN.assign(**{header: cells}))
    keys = [f"mission.path={FILE}", f"mission.test_start={TIMES[30].isoformat()}"]
    with pytest.raises(EsabenchError, match=f"{header} marks the labelled events.*channels="):
        esabench.load(*keys)
    assert esabench.load(*keys, f"channels=[volt,{header}]")[0].columns == ["volt", header]


def test_telemetry_that_resembles_labels_stays():
    more = {"heater": flags(5, 20, 21, 40), "true_anomaly": VOLT + 90, "errors": 7 * PLAIN["anomaly"], "off": 0}
    mission = opened(PLAIN.assign(**more))
    assert mission.catalog.targets == ["volt", *more] and has_plain_fingerprint(mission)
    assert mission.source.channels_like_labels == []


@pytest.mark.parametrize("form", ["wide", "own column", "long"])
@pytest.mark.parametrize(("gap", "events"), [("5min", 2), ("3h", 3)])
def test_a_gap_in_the_recording_ends_an_event(form, gap, events):
    table = PLAIN.assign(timestamp=TIMES + pd.Timedelta(gap) * (np.arange(ROWS) > 21).astype(int))
    if form == "own column":
        table = table.rename(columns={"anomaly": "is_anomaly_volt"})
    if form == "long":
        table = table.rename(columns={"volt": "value"}).assign(channel="volt")
    mission = opened(table)
    assert len(mission.catalog.events) == events and has_plain_fingerprint(mission) == (events == 2)


@pytest.mark.parametrize("time_header", ["Time", "UTC"])
@pytest.mark.parametrize(("header", "first"), [("uptime", 5e8), ("Run Time (ms)", 1.7e9), ("obc_uptime", 4e11)])
def test_a_counter_as_large_as_a_time_is_a_channel(time_header, header, first):
    table = PLAIN.assign(**{header: int(first) + 60_000 * np.arange(ROWS)}).rename(columns={"timestamp": time_header})
    mission = opened(table)
    assert mission.catalog.targets == ["volt", header] and not has_plain_fingerprint(mission)


def test_other_times_are_no_channels():
    seconds = TIMES.asi8 // 10**9
    mission = opened(PLAIN.assign(receive_time=seconds + 5, OBT=seconds - 946_684_800, ground_time=TIMES))
    assert channels(mission) == ["volt"] and has_plain_fingerprint(mission)


def series(fields=("co", "humidity", "temp"), sensors=range(8)):
    """Return a row for each sample. A series' value is 100 times its field's position, plus its sensor's number."""
    parts = [
        pd.DataFrame({"time": TIMES, "value": 100 * position + number, "name": field, "host": f"s{number}"})
        for position, field in enumerate(fields)
        for number in sensors
    ]
    return pd.concat(parts, ignore_index=True)


LEVELS = {
    f"{field}.s{number}": [100 * position + number]
    for position, field in enumerate(("co", "humidity", "temp"))
    for number in range(8)
}


def influx(table):
    table = table.rename(columns={"time": "_time", "value": "_value", "name": "_field"})
    table = table.assign(_measurement="air", _start=TIMES[0], _stop=TIMES[-1], result="", table=table["_value"])
    table.insert(0, "", "")
    return "".join(f"#{line}{',x' * 9}\n" for line in ("group", "datatype", "default")) + table.to_csv(index=False)


EXPORTS = {
    "a column of names": lambda table: table,
    "repeated rows, a unit and a site": lambda table: pd.concat([table, table]).assign(unit="V", site="lab"),
    "unusual headers": lambda table: table.rename(columns={"name": "what"}),
    "a column for each field": lambda table: table.pivot_table(
        index=["time", "host"], columns="name", values="value"
    ).reset_index(),
    "InfluxDB": influx,
    "InfluxDB with no shared time": lambda table: influx(
        table.assign(time=table["time"] + pd.to_timedelta(table["value"], "ms"))
    ),
    "InfluxDB with a column for each field": lambda table: (
        table.assign(result="", table=table["value"] % 100, _start=TIMES[0])
        .rename(columns={"time": "_time"})
        .pivot_table(index=["result", "table", "_start", "_time", "host"], columns="name", values="value")
        .reset_index()
    ),
    "InfluxDB in parts": lambda table: influx(table[:600]) + "\n" + influx(table[600:]),
}


@pytest.mark.parametrize("form", EXPORTS)
def test_each_series_of_a_database_is_a_channel(form):
    mission = opened(EXPORTS[form](series()), label_column="none")
    assert levels(mission) == LEVELS


@pytest.mark.parametrize("form", EXPORTS)
def test_a_series_is_found_in_an_export_that_needs_fewer_tags(form):
    table = series(sensors=[3])
    opened(EXPORTS[form](pd.concat([table] * 4)), label_column="none")
    reader = SampleReader(open_source(FILE), frozenset(), False)
    assert set(reader.channel("temp.s3").values) == {203} and not reader.has("channels", "temp.s4")


def test_a_label_belongs_to_the_series_of_its_row():
    table = series(["temp"], range(2)).drop(columns="name").rename(columns={"value": "temp"})
    mission = opened(table.assign(anomaly=table.index.isin([70, 71])))
    assert channels(mission) == ["temp.s0", "temp.s1"] and list(mission.catalog.labels["channel"]) == ["temp.s1"]
    assert not has_plain_fingerprint(mission)


@pytest.mark.parametrize(
    "table",
    [
        pd.concat([PLAIN.assign(mode="on"), PLAIN[:3].assign(mode="off", volt=0)]),
        pd.concat([PLAIN.assign(mode="station 1"), PLAIN.assign(mode="station 2")]),
        PLAIN.assign(timestamp=TIMES.floor("4min"), mode=np.where(np.arange(ROWS) < 30, "on", "off")),
    ],
    ids=["a few corrected rows", "frames received twice", "coarse times"],
)
def test_states_beside_repeated_times_name_no_channels(table):
    mission = opened(table)
    assert channels(mission) == ["volt", "mode"] and has_plain_fingerprint(mission)


@pytest.mark.parametrize("unit", [" V", "mA", "%", " °C", " °/s", " m/s2", " m/s²", " µT", " dBm", " eV"])
@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_a_unit_in_each_cell(unit, delimiter, mark):
    cells = [f"{value:.4f}{unit}".replace(".", mark) for value in VOLT]
    mission = opened(PLAIN.assign(volt=["", *cells[1:]]).to_csv(index=False, sep=delimiter))
    assert mission.catalog.targets == ["volt"] and list(mission.reader.channel("volt").values) == list(VOLT[1:])


@pytest.mark.parametrize(("cell", "what"), [("980 mV", "is in mV"), ("980", "has no unit")])
def test_mixed_units_are_ambiguous(cell, what):
    mission = opened(PLAIN.assign(volt=["1.1 V", "0", cell] + ["1.2 V"] * (ROWS - 3)))
    with pytest.raises(EsabenchError, match=f"input.csv, row 4: volt '{cell}' {what}, and other cells are in V"):
        mission.reader.channel("volt")


def test_the_files_of_a_mission_must_agree_in_their_units():
    folder = write_tables("m", channels=["volt"])
    PLAIN[:30].assign(volt="1 V").to_csv(folder / "telemetry_1.csv")
    PLAIN[30:].assign(volt="1 mV").to_csv(folder / "telemetry_2.csv")
    with pytest.raises(EsabenchError, match=r"telemetry_2\.csv, row 2: .* is in mV"):
        Mission(folder).reader.channel("volt")


@pytest.mark.parametrize("count", [2, 16, 300])
def test_a_line_for_each_parameter_above_the_header(count):
    names = [f"P{number:04}" for number in range(count)]
    above = [f"# note {number}" for number in range(13)] + ["# Start Time,2024-01-01 00:00:00"]
    above += [f"{name},N/A,On-board time,FLOAT,1,0,0.5,0.1" for name in names]
    table = pd.DataFrame({"# DATE TIME": TIMES, **dict.fromkeys(names, VOLT)})
    assert channels(opened("\n".join([*above, table.to_csv(index=False)]), label_column="none")) == names


@pytest.mark.parametrize(
    ("header", "step"),
    [("timestamp_(min)", 1), ("Time [h]", 1 / 60), ("time_days", 1 / 1440), ("t (s)", 60), ("time_in_minutes", 1)],
)
def test_a_header_gives_the_unit_of_small_counts(header, step):
    mission = opened(PLAIN.assign(timestamp=step * np.arange(ROWS, dtype=float)).rename(columns={"timestamp": header}))
    assert list(mission.reader.channel("volt").times) == list(TIMES.asi8 - TIMES.asi8[0])


@pytest.mark.parametrize(
    ("time_format", "cells"),
    [
        ("s", np.arange(ROWS)),
        ("ms", 500_000_000 + 1000 * np.arange(ROWS)),
        ("min", np.arange(ROWS)),
        ("h", np.arange(ROWS) / 4),
        ("d", np.arange(ROWS)),
        ("day_first", TIMES.strftime("%d/%m/%Y %H:%M").str.replace("01/01", "02/01")),
        ("%Y%m%d%H%M", TIMES.strftime("%Y%m%d%H%M")),
    ],
)
def test_a_missions_dates_may_be_written_like_its_files_times(time_format, cells):
    PLAIN.assign(timestamp=cells).to_csv(FILE, index=False)
    rows = {"start": 10, "validation_start": 20, "test_start": 30, "end": 49}
    dates = [f"mission.{key}={cells[row]}" for key, row in rows.items()]
    train, test = esabench.load(f"mission.path={FILE}", f"mission.time_format={time_format}", *dates)
    assert train.column("volt")[0] == np.float32(VOLT[10])
    assert list(test.column("volt")) == list(VOLT[30:50].astype(np.float32))


@pytest.mark.parametrize("row", [5, ROWS])
def test_a_quote_that_is_not_closed_swallows_no_rows(row):
    lines = PLAIN.assign(mode="on").to_csv(index=False).splitlines()
    lines[row] = lines[row].replace("on", '"on')
    with pytest.raises(EsabenchError, match=f"row {row + 1}: a quote is not closed"):
        opened("\n".join(lines))


@pytest.mark.parametrize(
    ("table", "name"),
    [(PLAIN.assign(changepoint=flags(20, 40)), "changepoint"), (series(), "temp"), (influx(series()), "_value")],
    ids=["further labels", "a parameter without its tags", "the column of values"],
)
def test_a_kept_detector_finds_a_channel_that_the_file_does_not_offer(table, name):
    assert name not in channels(opened(table, label_column="none"))
    assert len(SampleReader(open_source(FILE), frozenset(), False).channel(name).times) == ROWS
