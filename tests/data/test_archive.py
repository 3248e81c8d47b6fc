import fractions
import hashlib
import io
import pickle
import shutil
import struct
import zipfile
from pathlib import Path

import inflate64
import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.data.mission import releases
from tests.helpers import T0, at, copy_of_mini, mini, write_mission, write_tables


def deflate64_zip(members):
    """zipfile cannot write Deflate64: store the packed bytes, then correct the headers."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            deflater = inflate64.Deflater()
            archive.writestr(name, deflater.deflate(content) + deflater.flush())
            info = archive.getinfo(name)
            info.compress_type, info.CRC, info.file_size = 9, zipfile.crc32(content), len(content)
            stream.getbuffer()[info.header_offset + 8 : info.header_offset + 10] = struct.pack("<H", 9)
    return stream.getvalue()


def same(first, second):
    return all(np.array_equal(a.values, b.values) and np.array_equal(a.labels, b.labels) for a, b in zip(first, second))


@pytest.mark.parametrize("prefix", ["", "ESA-Mission1/"])
def test_deflate64_inside_and_out_equals_the_folder(prefix):
    folder, members = copy_of_mini(), {}
    for file in folder.rglob("*.*"):
        content = file.read_bytes()
        if file.suffix == ".zip":
            content = deflate64_zip({file.stem: zipfile.ZipFile(file).read(file.stem)})
        members[prefix + file.relative_to(folder).as_posix()] = content
    Path("mission.zip").write_bytes(deflate64_zip(members))
    assert same(esabench.load(*mini(path="mission.zip")), esabench.load(*mini()))


def test_a_flipped_bit_is_noticed(cli):
    file = copy_of_mini() / "channels" / "channel_18.zip"
    content = bytearray(file.read_bytes())
    content[5000] ^= 1
    file.write_bytes(content)
    assert cli("run", *mini(path="copy")).refused("channel_18.zip", "damaged")


def pickled_mission(frame):
    folder = write_tables("mission", channels=["a"])
    (folder / "channels").mkdir()
    with zipfile.ZipFile(folder / "channels" / "a.zip", "w") as archive:
        archive.writestr("a", pickle.dumps(frame))
    return ["mission=custom", "mission.path=mission", "mission.period=1s", f"mission.test_start={at(2)}"]


TIMES = pd.date_range(T0, periods=4, freq="s")


@pytest.mark.parametrize(
    "index", [TIMES, TIMES.as_unit("s"), TIMES.tz_localize("UTC"), TIMES.astype(str), TIMES.astype(object)]
)
def test_any_index_of_times_and_states_in_order_of_appearance(index):
    train, test = esabench.load(*pickled_mission(pd.DataFrame({"a": ["7", "on", "7", "3"]}, index)))
    assert (train.values.T.tolist(), test.values.T.tolist()) == ([[0, 1]], [[0, 2]])


def test_the_allow_list_can_be_lifted(cli, monkeypatch):
    frame = pd.DataFrame({"a": [1.0, 2, 3, 4]}, TIMES)
    frame.attrs["unusual"] = fractions.Fraction(1, 3)
    keys = pickled_mission(frame)
    assert cli("run", *keys).refused("fractions.Fraction", "mission.trust_pickles=true")
    assert cli("run", *keys, "mission.trust_pickles=true", "paths.data=other").code == 0

    content = Path(shutil.make_archive("published", "zip", "mission")).read_bytes()
    assert cli("run", *keys, "mission.path=published.zip").refused("fractions.Fraction")
    release = releases.Release("1", len(content), hashlib.md5(content).hexdigest())
    monkeypatch.setitem(releases.RELEASES, ("published.zip", 2), release)
    assert cli("run", *keys, "mission.path=published.zip").code == 0


def test_all_layouts_agree():
    columns = {"a": [1.0, None, 3, 4, 5, 6], "b": ["x", "y", None, "x", "z", "z"]}
    keys = write_mission(columns)
    wide = pd.read_csv("mission/telemetry.csv", parse_dates=["timestamp"]).assign(go=[0, 2, None, 0, 0, 1])
    Path("mission/telecommands.csv").write_text("Telecommand,Priority\ngo,3\nunused,1\n")
    wide.to_csv("mission/telemetry.csv", index=False)
    from_csv = esabench.load(*keys)
    assert from_csv[0].values.T.tolist() == [[1, 1, 3], [0, 1, 1], [0, 1, 0]]

    Path("mission/telemetry.csv").unlink()
    wide.to_parquet("mission/telemetry.parquet")
    assert same(esabench.load(*keys), from_csv)

    Path("mission/telemetry.parquet").unlink()
    Path("mission/channels").mkdir(), Path("mission/telecommands").mkdir()
    wide.set_index("timestamp")[["a"]].dropna().to_parquet("mission/channels/a.parquet")
    wide[["timestamp", "b"]].dropna().rename(columns={"b": "value"}).to_csv("mission/channels/b.csv", index=False)
    wide.loc[wide["go"] > 0, ["timestamp"]].to_csv("mission/telecommands/go.csv", index=False)
    assert same(esabench.load(*keys), from_csv)
