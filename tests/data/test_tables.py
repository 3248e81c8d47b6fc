"""Files as people save them, through the one reader."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.data.mission.archive import open_source
from esabench.data.mission.catalog import read_catalog
from esabench.data.mission.mission import Mission
from tests.helpers import write_tables

ROUNDS = 40
CLEAN = {
    "channels.csv": {"Channel": ["a", "b", "NA"], "Subsystem": ["s", "t", "t"], "Target": ["YES", "NO", "YES"]},
    "anomaly_types.csv": {"ID": ["e1", "e2"], "Category": ["Anomaly", "Rare Event"]},
    "labels.csv": {
        "ID": ["e1", "e2"],
        "Channel": ["a", "NA"],
        "StartTime": pd.to_datetime(["2007-04-03 10:00", "2007-04-25 00:00"]),
        "EndTime": pd.to_datetime(["2007-04-03 11:00", "2007-04-25 12:30"]),
    },
    "telemetry.csv": {
        "timestamp": pd.to_datetime(["2007-04-03 00:00", "2007-04-03 10:30", "2007-04-26 00:00"]),
        "a": [0.5, -1234.25, 3e-7],
        "b": [1, np.nan, 1000],
        "NA": [0.125, 2, 3],
    },
    "alarms.csv": {
        "channel": ["a", "NA"],
        "start": pd.to_datetime(["2007-04-03 10:15", "2007-04-20 00:00"]),
        "end": pd.to_datetime(["2007-04-03 10:45", "2007-04-21 00:00"]),
    },
}


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "date_format": "%Y-%m-%dT%H:%M:%S"} | options)


def in_zone(frame):
    times = frame.select_dtypes("datetime").items()
    return frame.assign(**{name: cells.dt.tz_localize("UTC").dt.tz_convert("Etc/GMT-2") for name, cells in times})


FORMS = {
    "BOM": lambda frame: "\ufeff" + csv(frame),
    "CRLF": lambda frame: csv(frame, lineterminator="\r\n"),
    "CR": lambda frame: csv(frame, lineterminator="\r"),
    "semicolons and decimal commas": lambda frame: csv(frame, sep=";", decimal=","),
    "tabs": lambda frame: csv(frame, sep="\t"),
    "all quoted": lambda frame: csv(frame, quoting=1),
    "padded cells": lambda frame: csv(frame).replace(",", " , "),
    "headers in capitals": lambda frame: csv(frame.rename(columns=lambda name: f" {name.upper()} ")),
    "spaces in headers": lambda frame: csv(frame).replace("Time", " Time"),
    "keywords": lambda frame: csv(frame.replace({"YES": "yes ", "NO": "No", "Rare Event": "rare  event"})),
    "reordered columns": lambda frame: csv(frame.iloc[:, ::-1]),
    "an extra column": lambda frame: csv(frame.assign(Remark="see, the log")),
    "an index column": lambda frame: csv(frame, index=True),
    "a trailing separator": lambda frame: csv(frame).replace("\n", ",\n"),
    "empty rows": lambda frame: "\n" + csv(frame).replace("\n", "\n\n,,\n"),
    "a title": lambda frame: "Export of 3 May, checked\n\n" + csv(frame),
    "Excel's separator line": lambda frame: "sep=;\n" + csv(frame, sep=";"),
    "unsorted": lambda frame: csv(frame[::-1] if {"timestamp", "start"} & set(frame) else frame),
    "repeated": lambda frame: csv(pd.concat([frame] * (1 + bool(len(frame.select_dtypes("datetime").columns))))),
    "Z": lambda frame: csv(frame, date_format="%Y-%m-%dT%H:%M:%S.000Z"),
    "an offset": lambda frame: csv(in_zone(frame), date_format="%Y-%m-%d %H:%M:%S%z"),
    "minutes": lambda frame: csv(frame, date_format="%Y-%m-%d %H:%M"),
    "nanoseconds": lambda frame: csv(frame, date_format="%Y-%m-%d %H:%M:%S.000000000"),
    "day first": lambda frame: csv(frame, date_format="%d.%m.%Y %H:%M"),
    "month first": lambda frame: csv(frame, date_format="%m/%d/%Y %H:%M"),
    "AM and PM": lambda frame: csv(frame, date_format="%m/%d/%Y %-I:%M:%S %p"),
}


def write(folder, form=csv):
    Path(folder).mkdir()
    for name, columns in CLEAN.items():
        Path(folder, name).write_bytes(form(pd.DataFrame(columns)).encode())
    return Path(folder)


def read(folder):
    mission = Mission(folder)
    samples = [mission.reader.channel(name) for name in mission.catalog.channels.index]
    metrics = esabench.score(folder / "alarms.csv", folder, "2007-04-01", "2007-05-01")
    tables = [mission.catalog.labels, mission.catalog.channels, mission.catalog.events["Category"]]
    return metrics, [table.to_dict() for table in tables], [(list(s.times), list(s.values)) for s in samples]


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_file_reads_as_the_clean_one(form):
    clean = read(write("clean"))
    assert clean[0]["event_recall"] == 0.5 and clean[2][0][1] == [0.5, -1234.25, 3e-7]
    assert read(write("saved", FORMS[form])) == clean


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_parquet_times_in_any_resolution_and_zone(unit):
    folder, frame = write("saved"), pd.DataFrame(CLEAN["telemetry.csv"])
    (folder / "telemetry.csv").unlink()
    in_zone(frame.astype({"timestamp": f"datetime64[{unit}]"})).to_parquet(folder / "telemetry.parquet")
    assert read(folder) == read(write("clean"))


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("labels.csv", "2007-04-03T10:00:00", "03/04/2007", "row 2: StartTime '03/04/2007' could be day/month"),
        ("labels.csv", "2007-04-25T12", "2007-04-24T12", "row 3: EndTime .* is before StartTime"),
        ("labels.csv", "e2,NA", "e2,NAA", "row 3: Channel 'NAA' is not in channels.csv"),
        ("labels.csv", "e2,", "e3,", "row 3: ID 'e3' is not in anomaly_types.csv"),
        ("labels.csv", "2007-04-03T11:00:00", "", "row 2: EndTime '' is not a time"),
        ("labels.csv", "2007-04-03T11:00:00", "39175.46", "row 2: EndTime '39175.46' is not a time"),
        ("labels.csv", "2007-04-03T11:00:00", "2007-04-03 13:00 AM", "row 2: EndTime .* is not a time"),
        ("anomaly_types.csv", "Anomaly", "Anomally", "row 2: Category 'Anomally' must be one of"),
        ("channels.csv", "NO", "maybe", "row 3: Target 'maybe'"),
        ("channels.csv", "b,t", "a,t", "row 3: Channel 'a' is listed twice"),
        ("telemetry.csv", "-1234.25", "ERR", "row 3: a 'ERR' is text in a numeric channel"),
        ("telemetry.csv", "0.5,", "0,5,", "row 2: more cells than the header"),
        ("telemetry.csv", "-1234.25,,2.0", "-12", "row 3: fewer cells than the header"),
        ("alarms.csv", "2007-04-21", "2007-04-19", "row 3: end .* is before start"),
    ],
)
def test_what_is_wrong_is_named_by_file_and_row(file, old, new, message):
    path = write("saved") / file
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(esabench.EsabenchError, match=f"{file}, {message}"):
        read(path.parent)


def channel_a(delimiter, cells):
    folder = write("saved")
    rows = [f'2007-04-0{day}T00:00{delimiter}"{cell}"{delimiter}1{delimiter}1' for day, cell in enumerate(cells, 1)]
    (folder / "telemetry.csv").write_text("\n".join([delimiter.join(CLEAN["telemetry.csv"]), *rows]))
    return read(folder)[2][0][1]


@pytest.mark.parametrize(
    ("delimiter", "cells"),
    [
        (",", ["1,250", "-1,207.5"]),
        ("\t", ["1,250", "-1,207.5"]),
        (",", ["1'250", "-1'207.5"]),
        (";", ["1 250", "-1 207,5"]),
        (";", ["1\u202f250", "-1\u00a0207,5"]),
    ],
)
def test_thousands_separators(delimiter, cells):
    assert channel_a(delimiter, cells) == [1250, -1207.5]


@pytest.mark.parametrize(
    ("delimiter", "cells"),
    [
        (",", ["1,250", "1,207"]),
        (",", ["0,5", "0,7"]),
        ("\t", ["1,250", "28.5"]),
        (",", ["0x1F", "0xAB"]),
        (",", ["\u22123", "\u22124"]),
    ],
)
def test_dressed_numbers_are_not_taken_for_states(delimiter, cells):
    with pytest.raises(esabench.EsabenchError, match=r"row 2: a .* is not a plain number"):
        channel_a(delimiter, cells)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named(encoding):
    path = write("saved") / "channels.csv"
    path.write_text(path.read_text().replace(",s,", ",énergie,"), encoding)
    with pytest.raises(esabench.EsabenchError, match="CSV UTF-8"):
        read(path.parent)


def test_paths_with_spaces_and_accents(cli):
    write("mes données (été)")
    keys = ["mission=custom", "mission.path=mes données (été)", "mission.period=1h", "mission.test_start=2007-04-10"]
    folders = ["paths.data=caché, ici", "paths.results=résultats [1]"]
    assert cli("benchmark", *keys, *folders, "detector=hbos", "chance=false").code == 0
    assert list(esabench.results("résultats [1]")["mission"]) == ["mes données (été)"]


def damaged(content, rng):
    at, other = sorted(rng.integers(len(content), size=2))
    noise = rng.choice([b'"', b",", b";", b"\n", b"\0", b"-", b"9" * 30, b"e999", b"/", rng.bytes(4)])
    return [
        content[:at],
        content[:at] + noise + content[at:],
        content[:at] + bytes([rng.integers(256)]) + content[at + 1 :],
        content[:at] + content[other:],
        content[:other] + content[at:],
    ][rng.integers(5)]


@pytest.mark.parametrize("file", [*CLEAN, "channels/a.parquet", "channels/a.zip", "channels/a.zip/pickle"])
def test_a_damaged_file_gives_a_result_or_our_own_error(file):
    folder, rng, refusals = write("saved"), np.random.default_rng(0), 0
    path, frame = folder / file.removesuffix("/pickle"), pd.DataFrame(CLEAN["telemetry.csv"]).set_index("timestamp")
    if file not in CLEAN:
        path.parent.mkdir()
        frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_pickle(path)
    whole = pickle.dumps(frame) if file.endswith("pickle") else path.read_bytes()
    for _ in range(ROUNDS):
        path.write_bytes(damaged(whole, rng))
        if file.endswith("pickle"):
            content = path.read_bytes()
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("a", content)
        try:
            read(folder)
        except esabench.EsabenchError:
            refusals += 1
    assert refusals > ROUNDS / 4


@pytest.mark.parametrize("category", ["Communication Gap", "Invalid Segment"])
def test_gap_rows_that_end_before_they_start_are_left_out(capfd, category):
    labels = [("e", "a", 10, 20), ("gap", "a", 40, 30), ("gap", "b", 50, 60)]
    folder = write_tables("backwards", labels, categories={"e": "Anomaly", "gap": category})
    kept = read_catalog(open_source(folder)).labels
    assert kept[["event", "channel"]].to_numpy().tolist() == [["e", "a"], ["gap", "b"]]
    assert "1 rows of gaps or invalid segments end before they start, first row 3" in capfd.readouterr().err
