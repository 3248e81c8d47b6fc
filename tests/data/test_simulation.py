import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from esabench.data.mission.mission import Mission
from tests.helpers import stored


def test_a_seed_fixes_the_mission_and_nothing_is_overwritten(cli):
    for out, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("simulate", f"out={out}", f"seed={seed}", "days=4").code == 0
    a, b, c = (Mission(Path(out)).fingerprint for out in "abc")
    assert a == b != c
    assert cli("simulate", "out=a").refused("already exists")


def test_it_holds_every_kind_of_channel_and_event(cli):
    cli("simulate", "out=m", "days=24")
    types = pd.read_csv("m/anomaly_types.csv")
    assert set(types["Category"]) == {"Anomaly", "Rare Event", "Communication Gap"}
    assert [types[column].nunique() for column in ("Dimensionality", "Locality", "Length")] == [2, 2, 2]
    assert types[types["Category"] == "Rare Event"]["Class"].value_counts().min() > 1
    counter, binary, states, constant, analog = (
        pd.read_pickle(f"m/channels/channel_{n}.zip").iloc[:, 0] for n in range(2, 7)
    )
    assert counter.is_monotonic_increasing and set(binary) == {0, 1} and constant.nunique() == 1
    assert isinstance(states.iloc[0], str) and analog.dtype == np.float32 and analog.nunique() < 200
    assert len(set(np.diff(analog.index))) > 100


@pytest.mark.slow
def test_the_printed_command_ranks_detectors_on_it(cli):
    printed = cli("simulate", "out=my mission.zip", "days=10").out.splitlines()[-1]
    result = cli(*shlex.split(printed)[1:], "detectors=[global_std3,global_std5,hbos]")
    assert result.code == 0 and "simulated data" in result.out
    assert len({metrics["event_f"] for metrics in stored()}) >= 3
