import json

import numpy as np

from esabench import score_samples
from esabench.intervals import Intervals
from esabench.metrics.range_based import range_based
from esabench.metrics.samples import SampleSettings, ScoredRows
from tests.helpers import CONFORMANCE, agree
from tests.metrics.test_sample_based import flags


def test_the_answers_of_prts():
    cases = json.loads((CONFORMANCE / "range_based.json").read_text())
    assert len(cases) == 60
    for case in cases:
        truth, alarms = (flags(case[name], case["length"]) for name in ("truth", "alarms"))
        assert agree(score_samples(truth, alarms), case["expected"], 1e-12)


def test_only_the_front_bias_prefers_the_early_alarm():
    truth = [0, 1, 1, 1, 1]  # The rows of the range weigh 4, 3, 2 and 1.
    assert agree(score_samples(truth, [0, 1, 0, 0, 0]), {"range_recall": 0.25, "range_front_recall": 0.4})
    assert agree(score_samples(truth, [0, 0, 0, 0, 1]), {"range_recall": 0.25, "range_front_recall": 0.1})


def test_no_alarms_score_0_and_scores_alone_leave_it_undefined():
    assert agree(score_samples([0, 1], [0, 0]), {"range_precision": 0, "range_f1": 0, "range_front_f1": 0})
    assert agree(score_samples([0, 1], scores=[0, 1]), {"range_precision": None, "range_front_f1": None})


def test_a_range_of_two_billion_rows_needs_no_array_of_rows():
    rows = 2 * 10**9
    samples = ScoredRows(rows, Intervals.of([0], [rows]), Intervals.of([0], [rows // 2]), np.empty(0), SampleSettings())
    assert agree(range_based(samples), {"range_precision": 1, "range_recall": 0.5, "range_front_recall": 0.75})
