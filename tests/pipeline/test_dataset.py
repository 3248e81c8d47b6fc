import gc
import types

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.config.composing import Configs
from esabench.config.settings import Resampling, Split
from esabench.data.resample import Grid
from tests.helpers import mini, write_mission


@pytest.mark.parametrize(
    ("mission", "rows"),
    [
        ("mission1", {3: 262_081, 10: 878_401, 21: 1_840_321, 42: 3_677_761, 84: 7_364_161}),
        ("mission2", {1: 148_801, 5: 729_601, 10: 1_464_001, 21: 3_067_201}),
    ],
)
def test_the_phases_have_the_papers_training_rows(mission, rows):
    for months, count in rows.items():
        config = Configs().resolve("run", [f"mission={mission}", f"phase={months}_months"])
        grid = Resampling.of(config)
        assert Grid.covering(grid.start, Split.of(config).training_end, grid.period).rows == count


def test_what_load_returns():
    train, test = esabench.load(*mini())
    assert train.telecommands == train.columns[-3:] and train.targets[0] == "channel_12"
    assert (train.values.dtype, train.labels.dtype, train.times.dtype) == ("float32", "uint8", "datetime64[ns]")
    assert train.values.shape == train.labels.shape == (len(train), 13) and not train.values.flags.writeable
    assert train.times[-1] == test.times[0] == pd.Timestamp("2007-01-01")
    assert (train.period, train.validation_start) == (pd.Timedelta("30s"), pd.Timestamp("2006-12-31 04:48"))


def test_channels_keep_the_order_of_their_table():
    keys = write_mission({"channel_9": range(4), "channel_10": range(4)})
    assert esabench.load(*keys, "channels=[channel_10,channel_9]")[0].columns == ["channel_9", "channel_10"]


def test_the_grid_does_not_depend_on_the_selection():
    keys = write_mission({"a": [None, None, 1, 2, 3, None], "b": range(6)})
    train, test = esabench.load(*keys, "channels=[a]")
    assert (train.values[:, 0].tolist(), test.values[:, 0].tolist()) == ([1, 1, 1], [2, 3, 3])


def test_telecommands_by_priority_or_name():
    assert len(esabench.load(*mini(), "mission.telecommands=0")[0].telecommands) == 4
    assert esabench.load(*mini(), "mission.telecommands=[telecommand_4]")[0].telecommands == ["telecommand_4"]


def test_the_validation_split_ends_where_training_did():
    whole, _ = esabench.load(*mini())
    train, held_out = esabench.load(*mini(), "split=validation")
    np.testing.assert_array_equal(np.concatenate([train.times, held_out.times]), whole.times)
    assert held_out.times[0] == whole.validation_start and train.validation_start is None


def test_no_test_label_is_within_a_detectors_reach():
    train, test = esabench.load(*mini())
    assert test.labels is None and test.raw("channel_18").codes is None
    seen, pending, tables = set(), [train, test], []
    while pending:
        item = pending.pop()
        if id(item) not in seen and not isinstance(item, type | types.ModuleType | types.FunctionType):
            seen.add(id(item))
            tables += [item] * (isinstance(item, pd.DataFrame) and "code" in item)
            pending += gc.get_referents(item)
    assert tables and all(table["end"].max() <= train.grid.end for table in tables)
