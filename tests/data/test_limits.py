"""Inputs that are too large, or that mean harm."""

import os
import pickle
import resource
import shutil
import struct
import zipfile
from pathlib import Path

import pytest

from esabench.data.mission import archive
from tests.helpers import CONFORMANCE, command, copy_of_mini, mini


def zipped():
    return Path(shutil.make_archive("mission", "zip", CONFORMANCE / "mini1/mission"))


@pytest.mark.skipif(not Path("/proc").exists(), reason="the memory cap is Linux's")
def test_a_mistyped_period_is_refused_under_a_memory_cap():
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    result = command("run", *mini(), "detector=hbos", "device=cpu", "mission.period=1ms", preexec_fn=cap)
    assert result.refused("over the limit of 250,000,000", "mission.period")


@pytest.mark.parametrize(
    ("limit", "value", "phrase"),
    [("MAX_MEMBERS", 10, "10 members"), ("MAX_MEMBER_BYTES", 9999, "one file"), ("MAX_TOTAL_BYTES", 9999, "unpacked")],
)
def test_an_archives_limits(cli, monkeypatch, limit, value, phrase):
    monkeypatch.setattr(archive, limit, value)
    assert cli("run", *mini(path=zipped())).refused("over the limit", phrase)


def test_a_member_cannot_grow_past_the_size_that_it_declares(cli):
    file = copy_of_mini() / "channels/channel_18.zip"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("channel_18", bytes(10**7))
    file.write_bytes(file.read_bytes().replace(struct.pack("<I", 10**7), struct.pack("<I", 100)))
    assert cli("run", *mini(path="copy")).refused("channel_18.zip is damaged")


def test_no_member_is_ever_unpacked(cli):
    with zipfile.ZipFile(zipped(), "a") as hostile:
        hostile.writestr("../x", "harm"), hostile.writestr("channels/../../x.zip", "harm")
    assert cli("run", *mini(path="mission.zip")).code == 0
    assert not list(Path().rglob("x*")) and not list(Path("..").glob("x*"))


def test_a_pickle_calls_nothing_else(cli):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, ("harm",)

    with zipfile.ZipFile(copy_of_mini() / "channels/channel_18.zip", "w") as file:
        file.writestr("channel_18", pickle.dumps(Hostile()))
    assert cli("run", *mini(path="copy")).refused("mkdir", "mission.trust_pickles") and not Path("harm").exists()
