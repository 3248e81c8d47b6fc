"""The index of a pickled channel may hold its times as text."""

import pickle
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from esabench.data.mission.archive import open_source
from esabench.data.mission.samples import SampleReader

TIMES = pd.to_datetime(["2020-01-13 00:00:00", "2020-01-13 00:00:01.5", "2020-01-13 00:00:02.000001"], format="ISO8601")


@pytest.mark.parametrize("dtype", [object, "str"])
@pytest.mark.parametrize(
    "index",
    [
        ["2020-01-13 00:00:00", "2020-01-13 00:00:01.500", "2020-01-13 00:00:02.000001"],
        ["2020-01-13", "2020-01-13T00:00:01.5", "2020-01-13T00:00:02.000001000"],
        ["2020-01-13T00:00:00Z", "2020-01-13T01:00:01.5+01:00", "2020-01-13T00:00:02.000001Z"],
        list(TIMES),
    ],
)
def test_times_of_mixed_precision(index, dtype):
    Path("mission/channels").mkdir(parents=True)
    Path("mission/channels.csv").write_text("Channel\na\n")
    with zipfile.ZipFile("mission/channels/a.zip", "w") as archive:
        archive.writestr("a", pickle.dumps(pd.DataFrame({"a": [1.0, 2.0, 3.0]}, pd.Index(index, dtype=dtype))))
    samples = SampleReader(open_source(Path("mission")), frozenset(), trust_pickles=False).channel("a")
    assert samples.times.tolist() == TIMES.as_unit("ns").asi8.tolist() and samples.values.tolist() == [1, 2, 3]
