from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from esabench.intervals import Intervals, runs_by_column

pairs = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 9)).map(lambda p: (p[0], p[0] + p[1])), max_size=10)


def make(pairs, **options):
    return Intervals.of([a for a, _ in pairs], [b for _, b in pairs], **options)


def members(pairs):
    return {i for a, b in pairs for i in range(a, b)}


def holds(intervals, wanted):
    apart = (intervals.starts[1:] > intervals.ends[:-1]).all() and (intervals.lengths > 0).all()
    return apart and intervals.positions().tolist() == sorted(wanted) and intervals.total() == len(wanted)


@given(pairs, pairs)
def test_union_and_intersection(a, b):
    assert holds(Intervals.union([make(a), make(b)]), members(a) | members(b))
    assert holds(make(a).intersection(make(b)), members(a) & members(b))


@given(pairs, st.integers(-3, 70), st.integers(1, 30))
def test_queries(a, start, length):
    inside = members(a) & set(range(start, start + length))
    assert make(a).meets(start, start + length) == bool(inside)
    assert holds(make(a).clip(start, start + length), inside)
    assert make(a).length_before([start]) == sum(i < start for i in members(a))
    assert set(np.flatnonzero(make(a).to_flags(length))) == {i for i in members(a) if i < length}


@given(pairs, st.integers(0, 8))
def test_gaps_close(a, gap):
    points = sorted(members(a))
    filled = {i for p, q in pairwise(points) if q - p - 1 <= gap for i in range(p, q)}
    assert holds(make(a, gap=gap), members(a) | filled)


@given(arrays(bool, st.tuples(st.integers(0, 700), st.integers(1, 4))), st.sampled_from("CF"))
def test_runs(flags, order):
    runs = runs_by_column(np.asarray(flags, order=order))
    assert len(runs) == flags.shape[1]
    assert all(holds(own, np.flatnonzero(column).tolist()) for own, column in zip(runs, flags.T))
