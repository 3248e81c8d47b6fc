"""`calibrated` keeps its rate beyond the held-out rows, on simulated stationary noise, or refuses."""

import re

import numpy as np
import pytest
from scipy.signal import lfilter

from esabench import EsabenchError
from esabench.thresholds import Calibrated
from tests.helpers import telemetry

NOISES = {
    "gaussian": lambda rng, rows: rng.normal(size=rows),
    "heavy_tailed": lambda rng, rows: rng.standard_t(3, rows),
    "autocorrelated": lambda rng, rows: lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], rng.normal(size=rows)),
    "quantized": lambda rng, rows: rng.normal(size=rows).round(),
    "many_channels": lambda rng, rows: rng.normal(size=(rows, 10)),
}


def fitted(scores, **settings):
    threshold = Calibrated(**settings)
    threshold.fit(telemetry(scores), scores)
    return threshold


def false_alarms(noise, held_out, per, fits, rows, **settings):
    """Return each fit's false alarms in `per` new rows, of which one is promised, and each fit's highest level."""
    rng, counts, levels = np.random.default_rng(0), [], []
    new = np.abs(NOISES[noise](rng, rows))
    for _ in range(fits):
        threshold = fitted(np.abs(NOISES[noise](rng, held_out)), per=f"{per}s", **settings)
        flags = threshold.flags(new, None)
        counts.append((flags[1:] & ~flags[:-1]).sum() * per / rows)
        levels.append(threshold.levels.max())
    return np.array(counts), np.array(levels)


@pytest.mark.parametrize("noise", NOISES)
def test_a_rate_far_beyond_the_held_out_rows_is_kept_by_a_level_that_still_finds_events(noise):
    counts, levels = false_alarms(noise, held_out=1000, per=20_000, fits=20, rows=200_000)
    assert counts.mean() < 3  # The largest held-out score would give 20.
    assert np.median(levels) < (100 if noise == "heavy_tailed" else 20)


def test_channels_with_levels_of_their_own_share_the_rate():
    counts, _ = false_alarms("many_channels", held_out=1000, per=5000, fits=3, rows=100_000, per_channel=True)
    assert counts.mean() < 3


@pytest.mark.parametrize("rows", [1, 5, 360])
def test_a_rate_out_of_reach_is_refused_with_one_that_works(rows):
    scores = np.random.default_rng(0).exponential(size=rows)
    with pytest.raises(EsabenchError, match=r"threshold\.false_alarms=") as refusal:
        fitted(scores, per="1d")
    advised = int(re.search(r"false_alarms=(\d+)", str(refusal.value))[1])
    assert scores.max() <= fitted(scores, per="1d", false_alarms=advised).levels[0] < np.inf


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("odd", [0, 1, np.inf])
def test_scores_with_hardly_any_tail_get_a_level(odd):
    scores = np.zeros(1000)
    scores[500] = odd
    assert min(odd, 1e150) <= fitted(scores, per="1h").levels[0] < np.inf


def test_scores_in_coarse_steps_may_go_one_step_higher():
    assert fitted(np.random.default_rng(0).integers(0, 3, 360) * 1.0, per="1h").levels[0] > 3
