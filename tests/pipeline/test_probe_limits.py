"""The probe on plug-ins whose scores are flat for long, ignore the telemetry, or are saved to a file."""

import numpy as np
import pytest

import esabench
from tests.helpers import write_mission

ROWS = 3000


class Formula:
    def __init__(self, formula):
        self.formula = formula

    def fit(self, train):
        pass

    def score(self, test):
        return np.asarray(self.formula(test.to_frame()["a"].astype(float)), float)


def rows_shown(formula):
    values = np.random.default_rng(0).normal(0, 0.2, 100 + ROWS)
    values[2000:2030] += 5
    keys = write_mission({"a": values}, [("e", "a", 2000, 2029)], test_start=100)
    return esabench.run(Formula(formula), *keys, threshold=esabench.thresholds.Fixed(0.5)).record["look_ahead"]["rows"]


@pytest.mark.parametrize(
    ("formula", "least", "most"),
    [
        (lambda x: x.diff(1440).abs().fillna(0), 0, 0),
        (lambda x: x.abs().rolling(11, min_periods=1).median() > 1, 0, 0),
        (lambda x: x.diff(1440).abs().rolling(31, center=True).mean().fillna(0), 15, 15),
        (lambda x: (x - x.rolling(1441, center=True).median()).abs().fillna(0), 600, ROWS),
        (lambda x: x.diff(1440).abs().fillna(0).pipe(lambda s: s / s.max()), ROWS, ROWS),
        (lambda x: ((x - x.median()).abs() - 1).clip(lower=0), 1, ROWS),
        (lambda x: x.abs().rolling(11, center=True, min_periods=1).median() > 1, 1, 5),
    ],
)
def test_flat_scores_hide_no_look_ahead(formula, least, most):
    assert least <= rows_shown(formula) <= most


def test_scores_that_were_made_beforehand_are_not_shown_as_causal():
    prepared = np.random.default_rng(1).random(ROWS)
    assert rows_shown(lambda x: prepared[: len(x)]) is None


def test_what_score_saves_is_of_the_real_rows():
    def saving(x):
        np.save("residuals.npy", x)
        return x

    assert rows_shown(saving) == 0
    assert len(np.load("residuals.npy")) == ROWS and np.load("residuals.npy").max() < 7
