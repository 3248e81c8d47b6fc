"""Times, numbers, names and layouts in the forms that ground systems export."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from esabench import EsabenchError
from esabench.data.formats.names import same_name
from esabench.data.formats.reading import Reading
from esabench.data.mission.mission import Mission
from tests.helpers import write_tables

TIMES = pd.date_range("2024-02-28 23:58:00.250", periods=4, freq="60s", unit="ns")
FRAME = pd.DataFrame({"timestamp": TIMES, "a": [1.5, 2.5, -3, 4], "b": ["on", "on", "off", "on"]})
CLEAN = {"a": (list(TIMES.asi8), [1.5, 2.5, -3, 4]), "b": (list(TIMES.asi8), [0, 0, 1, 0])}


def read(files, channels=("a", "b"), **reading):
    """Return each channel's times and values, from a mission with these files."""
    folder = write_tables("m", channels=channels)
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    reader = Mission(folder, reading=Reading(**reading)).reader
    return {name: (list(reader.channel(name).times), list(reader.channel(name).values)) for name in channels}


def timed(cells, header="timestamp"):
    return {"telemetry.csv": FRAME.assign(timestamp=list(cells)).rename(columns={"timestamp": header})}


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%jT%H:%M:%S.%fZ",
        "%Y.%j.%H.%M.%S.%f",
        "%Y/%j %H:%M:%S.%f",
        "%Y:%j:%H:%M:%S.%f",
        "%d-%b-%Y %H:%M:%S.%f",
        "%d %B %Y %H:%M:%S.%f UTC",
        "%b %d, %Y %I:%M:%S.%f %p",
        "%a, %d %b %Y %H:%M:%S.%f GMT",
        "%Y-%b-%d %H:%M:%S.%f",
    ],
)
def test_days_of_the_year_and_month_names(pattern):
    assert read(timed(TIMES.strftime(pattern))) == CLEAN


@pytest.mark.parametrize("counts", [TIMES.asi8 / 1e9, TIMES.asi8 // 10**6, TIMES.asi8 // 10**3, TIMES.asi8])
def test_counts_since_1970_show_their_unit(counts):
    assert read(timed(counts)) == CLEAN


@pytest.mark.parametrize(
    ("cells", "time_format", "first"),
    [
        ([0, 60, 120, 180], "s", "1970-01-01"),
        ([f"03/04/2007 10:0{minute}" for minute in range(4)], "day_first", "2007-04-03 10:00"),
        ([f"03/04/2007 10:0{minute}" for minute in range(4)], "month_first", "2007-03-04 10:00"),
        ([202401020300 + minute for minute in range(4)], "%Y%m%d%H%M", "2024-01-02 03:00"),
    ],
)
def test_ambiguous_times_name_the_key_that_settles_them(cells, time_format, first):
    with pytest.raises(EsabenchError, match=r"row 2: .*mission\.time_format"):
        read(timed(cells))
    assert read(timed(cells), time_format=time_format)["a"][0][0] == pd.Timestamp(first).value


def test_a_day_that_the_year_does_not_have():
    with pytest.raises(EsabenchError, match=r"row 5: .* is not a time"):
        read(timed(f"2023-{day}T00:00:00" for day in range(363, 367)))


def test_a_leap_second_keeps_its_place():
    cells = ["2016-12-31T23:59:58Z", "2016-12-31T23:59:59Z", "2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"]
    times, values = read(timed(cells))["a"]
    assert values == CLEAN["a"][1] and times[2] == times[3] - 1


@pytest.mark.parametrize("header", ["UTC", "Time (UTC)", "time_utc", "Generation Time", "Date", "Epoch [s]", ""])
def test_time_headers(header):
    assert read(timed(TIMES, header)) == CLEAN


def test_two_columns_of_times_or_an_unknown_one_need_the_key():
    files = {"telemetry.csv": timed(TIMES, "Sample Time")["telemetry.csv"].assign(ERT=TIMES + pd.Timedelta("1h"))}
    for own, header in [(files, "Sample Time"), (timed(TIMES, "Zeit"), "Zeit")]:
        with pytest.raises(EsabenchError, match=r"mission\.time_column"):
            read(own)
        assert read(own, time_column=header) == CLEAN


@pytest.mark.parametrize("date", ["%Y-%m-%d", "%d.%m.%Y", "%Y-%j"])
def test_date_and_time_in_two_columns(date):
    frame = timed(TIMES.strftime("%H:%M:%S.%f"), "Time")["telemetry.csv"].assign(Date=TIMES.strftime(date))
    assert read({"telemetry.csv": frame}) == CLEAN


@pytest.mark.parametrize("units", ["UTC,V,-", ",m/s2,", "[s],1,state"])
def test_a_row_of_units(units):
    assert read({"telemetry.csv": FRAME.to_csv(index=False).replace("\n", f"\n{units}\n", 1)}) == CLEAN


def test_a_first_sample_without_a_time_is_no_row_of_units():
    with pytest.raises(EsabenchError, match="row 2: timestamp '' is not a time"):
        read(timed(["", *TIMES[1:]]))


def test_kinds_of_file():
    assert read({"telemetry.tsv.gz": gzip.compress(FRAME.to_csv(index=False, sep="\t").encode())}) == CLEAN
    Path("m/telemetry.tsv.gz").unlink()
    FRAME.to_excel("m/telemetry.xlsx", index=False, startrow=2)
    assert read({}) == CLEAN


@pytest.mark.parametrize("name", ["telemetry.csv.gz", "telemetry.xlsx"])
def test_a_damaged_container(name):
    with pytest.raises(EsabenchError, match=name):
        read({name: b"\x1f\x8b not what it says"})


def test_a_row_for_each_sample():
    assert read({"telemetry.csv": FRAME.melt("timestamp", var_name="Mnemonic", value_name="Value")[::-1]}) == CLEAN


@pytest.mark.parametrize("names", [("telemetry/2.csv", "telemetry/x/1.csv"), ("telemetry_1.csv", "telemetry_2.csv")])
def test_a_file_for_each_day_numbers_states_across_files(names):
    assert read(dict(zip(names, [FRAME[:2], FRAME[2:]]))) == CLEAN


def test_two_files_that_could_each_be_meant():
    files = {"telemetry.csv": FRAME, "telemetry/old.csv": FRAME.assign(a=0)}
    with pytest.raises(EsabenchError, match=r"telemetry.csv and telemetry/.*mission\.telemetry_file"):
        read(files)
    assert read(files, telemetry_file="telemetry.csv") == CLEAN
    with pytest.raises(EsabenchError, match=r"channels/a\.csv, channels/a\.tsv"):
        read({"channels/a.csv": FRAME, "channels/a.tsv": FRAME}, telemetry_file="telemetry.csv")


@pytest.mark.parametrize("delimiter", ["\t", ";"])
def test_a_comma_that_may_be_either_separator(delimiter):
    files = {"telemetry.csv": FRAME.assign(a=["994", "1,006", "2,000", "3"]).to_csv(index=False, sep=delimiter)}
    files["telemetry.csv"] = files["telemetry.csv"].replace(".250", "")
    with pytest.raises(EsabenchError, match=r"row 3: a '1,006' .*mission\.decimal"):
        read(files)
    assert read(files, decimal="point")["a"][1] == [994, 1006, 2000, 3]
    assert read(files, decimal="comma")["a"][1] == [994, 1.006, 2, 3]


def test_three_decimals_throughout_a_file_with_semicolons():
    text = FRAME.to_csv(index=False, sep=";", decimal=",", float_format="%.3f")
    assert read({"telemetry.csv": text}) == CLEAN


def test_signs_are_part_of_a_name():
    for one, other in [("V12", "V-12"), ("V_12", "V_-12"), ("X", "X-"), ("Y", "-Y"), ("T1_2", "T12")]:
        assert not same_name(one, other) and not same_name(other, one)
    for one, other in [("Bus-Volt", "busvolt"), ("ch-1", "CH_1"), ("ch 1", "ch1"), ("v-12", "V-12")]:
        assert same_name(one, other) and same_name(other, one)
    with pytest.raises(EsabenchError, match="no column 'V12'"):
        read({"telemetry.csv": FRAME.rename(columns={"a": "V-12"})}, channels=["V12"])


def test_a_column_is_not_taken_for_two_channels():
    with pytest.raises(EsabenchError, match="no column 'A'"):
        read({"telemetry.csv": FRAME}, channels=["a", "A"])


def test_a_long_file_with_uneven_rows_is_read_in_pieces(monkeypatch):
    monkeypatch.setattr("esabench.data.formats.delimited._CELLS_AT_ONCE", 1)
    frame = pd.DataFrame({"timestamp": pd.date_range("2024", periods=350, freq="1s"), "a": np.arange(350)})
    header, *rows = frame.to_csv(index=False).splitlines()
    assert read({"telemetry.csv": header + "\n" + ",\n".join(rows)}, ["a"])["a"][1] == list(range(350))
    for extra in (",7", ",7,8", ",,8"):
        for position in (100, 150):
            faulty = [*rows[:position], rows[position] + extra, *rows[position + 1 :]]
            with pytest.raises(EsabenchError, match=f"row {position + 2}: more cells"):
                read({"telemetry.csv": "\n".join([header, *faulty])}, ["a"])
