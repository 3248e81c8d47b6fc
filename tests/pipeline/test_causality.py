"""From the file to the scores: whatever is shown as causal does not depend on later values or on test labels."""

import numpy as np
import pandas as pd
import pytest

import esabench
from esabench.store.look_ahead import LookAhead

ROWS, FIRST_TEST_ROW = 900, 500
ENTRIES = [
    ["global_std5"],
    ["hbos"],
    ["robust_limits"],
    ["missing_samples"],
    ["outlier_model", "detector.model.estimator._target_=pyod.models.copod.COPOD", "detector.model.window=3"],
]


def irregular_table(rng):
    """Two channels with holes and spikes, and a counter that wraps, sampled 20 to 100 s apart."""
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.cumsum(rng.integers(20, 100, ROWS)), "s")
    table = pd.DataFrame(rng.normal(size=(ROWS, 2)), times.rename("timestamp"), ["volt", "amp"])
    table.iloc[rng.integers(0, ROWS, 40), 0] += 20
    table.iloc[rng.integers(1, ROWS - 1, 90), 1] = np.nan
    table["count"] = (60_000 + np.cumsum(rng.integers(10, 30, ROWS))) % 2**16
    table["anomaly"] = np.isin(np.arange(ROWS), [*range(200, 210), *range(700, 710)]).astype(int)
    return table


def with_another_future(table, cut, rng):
    """Change the values from a row on, and label other test rows: the spikes, some of which lie between two rows."""
    changed, later = table.copy(), table.index[cut:]
    changed.loc[later, ["volt", "amp"]] += rng.normal(0, 30, (len(later), 2))
    changed.loc[later, "count"] += np.cumsum(rng.integers(100, 500, len(later)))
    changed.loc[table.index[FIRST_TEST_ROW:], "anomaly"] = (table["volt"].iloc[FIRST_TEST_ROW:] > 10).astype(int)
    return changed


def earlier_scores(seed, entry):
    """Return the look-ahead that is shown, and the scores before the cut with either future."""
    rng = np.random.default_rng(seed)
    table, cut = irregular_table(rng), int(rng.integers(FIRST_TEST_ROW + 50, ROWS - 50))
    scores = []
    for name, each in (("one.csv", table), ("other.csv", with_another_future(table, cut, rng))):
        each.to_csv(name)
        keys = [f"mission.path={name}", f"mission.test_start={table.index[FIRST_TEST_ROW].isoformat()}"]
        run = esabench.run(*entry, *keys, "mission.monotonic=[count]")
        scores.append(run.scores())
    assert not scores[0].equals(scores[1]) or entry == ["missing_samples"]
    return LookAhead(**run.record["look_ahead"]).seconds, *(each[each.index < table.index[cut]] for each in scores)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry[0])
@pytest.mark.quick_cases("*-0")
def test_no_earlier_score_of_a_causal_entry_moves(seed, entry):
    seconds, one, other = earlier_scores(seed, entry)
    assert seconds == 0 and len(one) > 30
    pd.testing.assert_frame_equal(pd.DataFrame(one), pd.DataFrame(other), check_exact=True)


def test_the_scores_of_an_entry_that_is_not_shown_as_causal_do():
    seconds, one, other = earlier_scores(0, ["windowed_iforest", "detector.model.n_estimators=10"])
    assert seconds > 0 and not one.equals(other)
