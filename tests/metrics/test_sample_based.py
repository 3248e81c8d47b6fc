import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from esabench import EsabenchError, score_samples
from tests.helpers import CONFORMANCE, SHARED, agree, needs_real_data


def flags(ranges, length):
    vector = np.zeros(length, int)
    for start, end in ranges:
        vector[start:end] = 1
    return vector


def huet_table():
    return json.loads((SHARED / "real/huet-2022/table5.json").read_text())


def test_the_authors_answers():
    cases = json.loads((CONFORMANCE / "sample_metrics.json").read_text())
    assert len(cases) == 60
    for case in cases:
        truth, alarms = (flags(case[name], case["length"]) for name in ("truth", "alarms"))
        assert agree(score_samples(truth, alarms, case.get("scores"), **case["params"]), case["expected"]), case["name"]


@needs_real_data
def test_huets_table_5():
    cells = [(series, detector) for series in huet_table().values() for detector in series["detectors"].values()]
    assert len(cells) == 20
    for series, detector in cells:
        result = score_samples(*(flags(ranges, series["length"]) for ranges in (series["truth"], detector["alarms"])))
        assert agree(result, detector["published"], 0.005)


@needs_real_data
def test_random_scores_look_like_the_state_of_the_art_on_swat():
    swat = next(series for name, series in huet_table().items() if name.lower() == "swat")
    truth = flags(swat["truth"], swat["length"])
    results = [score_samples(truth, scores=np.random.default_rng(seed).random(len(truth))) for seed in range(5)]
    assert np.mean([result["oracle_pa_f1"] for result in results]) == pytest.approx(0.969, abs=0.015)
    assert np.mean([result["oracle_point_f1"] for result in results]) == pytest.approx(0.216, abs=0.003)


def test_six_stray_flags_beat_a_whole_range_under_point_adjust():
    truth = flags([(150, 350), (500, 505), (650, 655), (820, 825)], 1000)
    stray = flags([(i, i + 1) for i in (60, 200, 410, 730, 900, 950)], 1000)
    assert agree(score_samples(truth, stray), {"point_f1": 0.009, "pa_f1": 0.952}, 0.0005)
    assert agree(score_samples(truth, flags([(150, 350)], 1000)), {"point_f1": 0.964, "tapr_f1": 0.400}, 0.0005)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 1, 2, 3.5, np.nan])), min_size=2, max_size=30))
def test_curves_and_oracles_against_every_threshold(samples):
    truth, scores = (np.array(part) for part in zip((True, 2), (False, 1), *samples))
    lowest = np.nan_to_num(scores, nan=-1)
    results = [score_samples(truth, lowest >= level) for level in np.unique(lowest)]
    wanted = {f"oracle_{name}": max(result[name] for result in results) for name in ("point_f1", "pa_f1")}
    wanted |= {"auc_roc": roc_auc_score(truth, lowest), "auc_pr": average_precision_score(truth, lowest)}
    wanted["vus_pr"] = score_samples(truth, scores=lowest, vus_window=4)["vus_pr"]
    assert agree(score_samples(truth, scores=scores, vus_window=4), wanted)


def test_the_tapr_oracle_is_on_request():
    truth, scores = [0, 1, 1, 0, 1, 0], [0.1, 0.9, 0.5, 0.6, 0.2, 0.0]
    best = max(score_samples(truth, np.array(scores) >= level)["tapr_f1"] for level in scores)
    assert score_samples(truth, scores=scores, oracle_tapr=True)["oracle_tapr_f1"] == best
    assert "oracle_tapr_f1" not in score_samples(truth, scores=scores)


def test_random_pa_is_what_random_flags_get():
    rng, truth = np.random.default_rng(0), np.arange(200_000) % 1000 < 40
    result = score_samples(truth, rng.random(len(truth)) < 0.02)
    assert result["pa_f1"] == pytest.approx(result["pa_f1_random"], abs=0.05) and result["pa_f1"] > 0.4


def test_edge_cases():
    quiet = score_samples([0, 1, 0], [0, 0, 0])
    assert agree(quiet, {"pa_f1": 0, "tapr_precision": 0, "etapr_recall": 0, "huet_recall": 0, "huet_f1": None})
    assert score_samples([1, 1], [1, 0], [1, 2])["auc_roc"] is None
    defined = {name for name, value in score_samples([0, 0], [1, 0], [1, 2]).items() if value is not None}
    assert defined == {"tapr_theta", "tapr_delta", "tapr_alpha", "etapr_theta_p", "etapr_theta_r", "vus_window"}


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ({}, "nothing"),
        ({"alarms": [1]}, "2 numbers"),
        ({"alarms": [0.5, 1]}, "scores="),
        ({"scores": [1, 2], "theta": 2}, "theta"),
    ],
)
def test_bad_input(arguments, phrase):
    with pytest.raises(EsabenchError, match=phrase):
        score_samples([0, 1], **arguments)
