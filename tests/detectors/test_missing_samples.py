import numpy as np
import pytest

from esabench import Telemetry
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.detectors.missing_samples import MissingSamples
from esabench.intervals import Intervals
from tests.helpers import SECOND


def sampled(seconds, rows=5000, codes=None):
    """One channel on a 1 s grid, with samples at these times."""
    times = (np.asarray(seconds) * SECOND).astype(np.int64)
    codes = np.zeros(len(times), np.uint8) if codes is None else codes
    samples = Samples(times, np.zeros(len(times), np.float32), codes)
    return Telemetry(Grid(0, SECOND, rows), {"a": np.zeros(rows, np.float32)}, ["a"], raw=lambda name: samples)


def alarms(train, test):
    model = MissingSamples()
    model.fit(train)
    found = Intervals.from_flags(model.score(test)[:, 0] > 1)
    return list(zip(found.starts, found.ends))


def without(seconds, *gaps):
    return np.array([second for second in seconds if not any(start < second < end for start, end in gaps)])


EVERY_2 = np.arange(0, 5000, 2)


def test_the_alarm_is_raised_during_the_silence():
    test = without(EVERY_2, (1000, 1100), (4900, 9000))
    assert alarms(sampled(EVERY_2), sampled(test)) == [(1007, 1100), (4907, 5000)]


def test_a_channel_that_never_sends():
    assert alarms(sampled(EVERY_2), sampled([])) == [(7, 5000)]


def test_irregular_times_are_no_outage():
    train, test = np.random.default_rng(0).exponential(2, (2, 3000)).cumsum(axis=1)
    assert alarms(sampled(train), sampled(test)) == []


@pytest.mark.parametrize(("gaps", "labelled", "count"), [(2, False, 1), (3, False, 0), (3, True, 1)])
def test_a_gap_is_ordinary_if_training_has_it_three_times_unlabelled(gaps, labelled, count):
    starts = [1000, 2000, 3000][:gaps]
    train = without(EVERY_2, *((start, start + 100) for start in starts))
    codes = (np.isin(train, starts) & labelled).astype(np.uint8)
    assert len(alarms(sampled(train, codes=codes), sampled(without(EVERY_2, (500, 600))))) == count


def test_a_slower_rate_becomes_the_rhythm():
    test = np.r_[0:1000:2, 1000:5000:20]
    assert alarms(sampled(EVERY_2), sampled(test)) == [(1007, 1020), (1027, 1040)]
