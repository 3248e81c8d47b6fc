import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from esabench import Standardizer
from esabench.data.counters import Counter, forward_steps
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid, impulses, label_codes, resample
from tests.helpers import telemetry


@given(st.dictionaries(st.integers(-25, 125), st.integers(0, 4), min_size=1), st.booleans())
def test_hold_follows_its_definition(coded, causal):
    times = sorted(coded)
    grid, wanted = Grid(0, 10, 11), []
    for point in grid.times():
        source = max((t for t in times if t <= point), default=times[0])
        in_bin = [t for t in times if point - 10 <= t < point]
        marked = [t for t in in_bin if coded[t] in (1, 2)]
        wanted.append(marked[-1] if marked and coded[in_bin[-1]] == 0 and point and not causal else source)
    samples = Samples(np.array(times), np.array(times, np.float32))
    values, codes = resample(samples, np.array([coded[t] for t in times], np.uint8), grid, causal)
    assert (values.tolist(), codes.tolist()) == (wanted, [coded[t] for t in wanted])


def test_the_later_row_wins_and_both_ends_count():
    labels = pd.DataFrame({"start": [1, 3], "end": [4, 3], "code": [1, 2]})
    assert label_codes(np.arange(6), labels).tolist() == [0, 1, 1, 2, 1, 0]


def test_differences():
    samples = Samples(np.arange(3), np.array([1.0, 3, 7]))
    assert forward_steps(samples).values.tolist() == [2, 4, 0]
    assert Counter(usual_step=3).steps(samples).values.tolist() == [3, 2, 4]


def test_a_telecommand_shows_at_the_next_point():
    assert impulses(np.array([-10, 0, 11, 11, 20, 41]), Grid(0, 10, 5)).tolist() == [1, 0, 1, 0, 0]


def test_the_grid_lies_on_multiples_of_its_period():
    assert Grid.covering(19, 41, 18) == Grid(18, 18, 3)


def test_standardization_by_type():
    # continuous, constant, binary, two values that are not integers
    train = telemetry([[1, 5, 3, 0.5], [3, 5, 3, 1.5], [50, 5, 7, 1.5]], [[0] * 4, [0] * 4, [1] * 4])
    assert Standardizer().fit(train).transform(train).tolist() == [[-1, 0, 0, -1], [1, 0, 0, 1], [48, 0, 1, 1]]
    assert Standardizer(binary=False).fit(train).transform(train)[:, 2].tolist() == [0, 0, 4]


def test_raw_scores_reach_the_grid_when_they_are_known():
    times = np.array([0.5, 0.7, 2.0, 9.0]) * 10**9
    result = telemetry(np.zeros(5)).to_grid(times.astype(np.int64), np.array([5.0, 1, 2, 9]))
    np.testing.assert_array_equal(result, [np.nan, 5, 2, 2, 2])
