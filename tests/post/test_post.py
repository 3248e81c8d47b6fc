import numpy as np
import pytest

from esabench.data.alarms import Alarms
from esabench.intervals import Intervals
from esabench.post.processing import PostProcessing
from tests.helpers import SECOND, telemetry, waves


def processed(post, spans, train, test):
    alarms = post.apply_with(post.memory_of(train), Alarms({"c0": Intervals.of(*np.array(spans).T * SECOND)}), test).on(
        "c0"
    )
    return list(zip(alarms.starts // SECOND, alarms.ends // SECOND))


@pytest.mark.parametrize(
    ("seconds", "wanted"),
    [
        ((3, 0, 0), [(0, 6), (9, 10), (95, 99)]),
        ((0, 2, 0), [(0, 2), (4, 6), (95, 99)]),
        ((0, 0, 2), [(0, 8), (9, 12), (95, 100)]),
        ((3, 5, 1), [(0, 7)]),
    ],
)
def test_merge_then_drop_then_hold(seconds, wanted):
    data, post = telemetry(np.zeros(100)), PostProcessing(*(length * SECOND for length in seconds))
    assert processed(post, [(0, 2), (4, 6), (9, 10), (95, 99)], data, data) == wanted


@pytest.mark.parametrize(
    ("code", "size", "commanded", "withheld"),
    [(2, 8, True, True), (1, 8, True, False), (2, -8, True, False), (2, 40, True, False), (2, 8, False, False)],
)
def test_the_memory_withholds_only_what_looks_like_a_labelled_rare_event(code, size, commanded, withheld):
    def scene(seed, start, size, commanded, **options):
        values = waves(1000, seed)
        values[:, 2] = 0
        values[start - 1, 2] = commanded
        values[start : start + 30, 0] += size
        return telemetry(values, targets=2, telecommands=["c2"], **options)

    codes = np.zeros((1000, 3))
    codes[300:330, 0] = code
    train, test = scene(0, 300, 8, True, codes=codes), scene(1, 600, size, commanded, train=False)
    kept = processed(PostProcessing(memory_delay=5 * SECOND), [(100, 110), (600, 630)], train, test)
    assert kept == [(100, 110), (600, 630)][: 1 if withheld else 2]
