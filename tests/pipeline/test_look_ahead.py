import json
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import fftconvolve

import esabench
from esabench import Telemetry
from esabench.data.mission.samples import Samples
from esabench.data.resample import Grid
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.detector import Detector
from esabench.post.processing import PostProcessing
from esabench.store.look_ahead import LookAhead
from esabench.store.migrate import upgrade_record
from esabench.store.record import RunRecord
from esabench.store.sealing import checksums, read_sealed, sealed
from esabench.store.stages import NoCache
from esabench.thresholds import Dynamic, Fixed
from tests.helpers import SECOND, entries, plain_mission, plug_in, telemetry, waves

ROWS = 12_000


def long_test():
    """A channel with three samples for each row, and a telecommand."""
    values, grid = np.random.default_rng(0).normal(size=3 * ROWS - 2).astype(np.float32), Grid(0, 3 * SECOND, ROWS)
    columns = {"c0": values[::3], "command": (np.arange(ROWS) % 500 == 0).astype(np.float32)}
    return Telemetry(grid, columns, ["c0"], ["command"], raw=lambda _: Samples(np.arange(len(values)) * SECOND, values))


class Scoring:
    def __init__(self, function, declared=None):
        self.function, self.rows_read_ahead = function, declared

    def fit(self, train):
        pass

    def score(self, test):
        return np.asarray(self.function(pd.Series(test.column("c0")), test), float)


class Flagging(Scoring):
    uses_training_scores = False

    def fit(self, train, training_scores):
        pass

    def flags(self, scores, test):
        return np.asarray(self.function(pd.Series(scores)))


def detect(model, threshold=None, probes=True):
    detector = Detector("it", model, threshold or Fixed(3), PostProcessing(), "cpu")
    return CachedDetection(detector, telemetry(waves(100)[:, 0]), long_test(), NoCache(), probe=probes).run()[0]


def next_sample(test):
    samples = test.raw("c0")
    return np.minimum(np.searchsorted(samples.times, test.grid.times(), "right"), len(samples.times) - 1)


def refuse(condition):
    if condition:
        raise ValueError("not these rows")
    return 0


@pytest.mark.parametrize("declared", [None, 0])
@pytest.mark.parametrize(
    ("function", "rows"),
    [
        (lambda x, _: x.shift(-1), 1),
        (lambda x, _: np.roll(x, -5) > 3, 5),
        (lambda x, _: x.rolling(21, center=True).mean(), 10),
        (lambda x, _: x.rolling(3001, center=True).mean(), 1500),
        (lambda x, _: x.shift(-5000).fillna(0), 5000),
        (lambda x, _: x + 1e4 + 0.01 * x.shift(-2), 2),
        (lambda x, _: x - x.mean(), ROWS),
        (lambda x, _: x / x.max(), ROWS),
        (lambda x, _: x - x.median(), ROWS),
        (lambda x, _: x.rank(), ROWS),
        (lambda x, _: x.groupby(x.index // 256).transform("mean"), 255),
        (lambda _, test: test.raw("c0").values[next_sample(test)], 1),
        (lambda _, test: test.raw("c0").times[next_sample(test)] - test.grid.times(), 1),
        (lambda _, test: np.roll(test.column("command"), -3), 3),
        (lambda _, test: np.isin(test.grid.times() + 6 * SECOND, test.executions("command")), 2),
    ],
)
def test_a_model_that_reads_ahead_is_measured_whatever_it_declares(function, rows, declared, capfd):
    assert detect(Scoring(function, declared)).read_ahead.rows == rows
    assert ("reads further ahead" in capfd.readouterr().err) == (declared == 0)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, _: x.abs(),
        lambda x, _: x * 0,
        lambda x, _: x.rolling(3000).std(),
        lambda x, _: x.expanding().rank(),
        lambda x, _: fftconvolve(x, np.ones(30, np.float32))[: len(x)],
        lambda x, _: x + np.random.random(len(x)),
        lambda x, _: x + np.random.default_rng().normal(size=len(x)),
        lambda x, _: x + np.random.default_rng(0).random((4, len(x))).sum(0),
        lambda x, _: x + refuse(len(x) < ROWS),
        lambda x, _: x + refuse(x.abs().max() > 6),
        lambda _, test: test.to_grid(test.raw("c0").times, test.raw("c0").values),
        lambda _, test: np.searchsorted(test.executions("command"), test.grid.times(), "right"),
    ],
)
def test_a_causal_model_that_declares_nothing_is_shown_as_causal(function):
    assert detect(Scoring(function)).read_ahead.rows == 0


@pytest.mark.parametrize("chunk", [64, 100, 256, 1000, 5000])
def test_ranks_within_a_chunk_are_caught(chunk):
    assert detect(Scoring(lambda x, _: x.groupby(x.index // chunk).rank())).read_ahead.rows > chunk / 2


def test_a_causal_model_is_asked_for_two_short_slices():
    lengths = []
    detect(Scoring(lambda x, _: lengths.append(len(x)) or x))
    assert lengths == [ROWS, 1025, 1025]


def test_a_declaration_stands_where_it_is_larger():
    assert detect(Scoring(lambda x, _: x.shift(-2), declared=7)).read_ahead.rows == 7


def test_a_claim_that_cannot_be_tested_is_not_shown(capfd):
    values = long_test().column("c0")
    only_these = Scoring(lambda x, _: x + refuse(not np.array_equal(x, values)), declared=0)
    noisy = Scoring(lambda x, _: x.shift(-1) + np.random.default_rng().random(len(x)), declared=0)
    assert detect(only_these).read_ahead.rows is None and detect(noisy).read_ahead.rows is None
    assert "not these rows" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("function", "rows"),
    [
        (lambda s: s > 50, 0),
        (lambda s: s > s.expanding().quantile(0.99), 0),
        (lambda s: s.rolling(9, center=True).max() > 8, 4),
        (lambda s: (s > 8) & (s.shift(-1) > 8), 1),
        (lambda s: s > s.quantile(0.99), ROWS),
        (lambda s: s > s.mean() + 6 * s.std(), ROWS),
    ],
)
def test_a_threshold_is_measured_too_and_adds_to_its_model(function, rows):
    found = detect(Scoring(lambda x, _: x.shift(-2).fillna(0)), Flagging(function, declared=0))
    assert found.read_ahead.rows == 2 + rows


@pytest.mark.slow
def test_the_dynamic_threshold_shows_what_its_first_window_reads():
    assert detect(Scoring(lambda x, _: x.abs().to_frame()), Dynamic()).read_ahead.rows == 2100


class Remembering:
    """It goes on from the rows that it has seen, and holds something that cannot be copied."""

    def fit(self, train):
        self.seen, self.lock = list(train.column("c0")), threading.Lock()

    def score(self, test):
        self.seen.extend(test.column("c0"))
        return pd.Series(self.seen).rolling(50).mean().to_numpy()[-len(test) :] + np.random.random(len(test))


def test_the_probe_leaves_no_trace_in_a_model_with_state_or_in_the_global_generator():
    outcomes = []
    for probes in (False, True):
        np.random.seed(0)
        found = detect(model := Remembering(), probes=probes)
        outcomes.append((found.scores.tolist(), model.seen, np.random.random()))
    assert outcomes[0] == outcomes[1] and found.read_ahead.rows == 0


LOGS_ITS_FITS = """
class Model:
    rows_read_ahead = 0
    def fit(self, train): open("fits", "a").write("x")
    def score(self, test): return np.roll(test.column("a"), -5)
"""
STORES_ITSELF = """    def save(self, folder): (folder / "weights").touch()
    def load(self, folder): pass
"""


def shown(run):
    return str(LookAhead(**run.record["look_ahead"]))


def test_the_finding_is_cached_with_the_scores_and_reaches_an_ensemble():
    plug_in("secret", LOGS_ITS_FITS)
    keys = plain_mission()
    for more in (
        ["secret"],
        ["secret", "detector.threshold.level=9"],
        ["ensemble", "detector.model.members=[secret,hbos]"],
    ):
        assert shown(esabench.run(*more, *keys, config_dir="plugs")) == "5 rows"
    assert Path("fits").read_text() == "x"


def test_scores_that_were_cached_without_a_finding_are_probed_without_training_again():
    plug_in("secret", LOGS_ITS_FITS + STORES_ITSELF)
    keys = plain_mission()
    first = esabench.run("secret", *keys, config_dir="plugs")
    for entry in entries("scores") + entries("alarms"):
        notes, manifest = json.loads((entry / "notes.json").read_text()), read_sealed(entry / "entry.json", 99)
        del notes["read_ahead"]
        (entry / "notes.json").write_text(json.dumps(notes))
        (entry / "entry.json").unlink()
        (entry / "entry.json").write_text(json.dumps(sealed(manifest | {"files": checksums(entry)}, 1)))
    again = esabench.run("secret", *keys, "post.merge_gap=3s", config_dir="plugs")
    assert shown(again) == "5 rows + 3 s" and again.record["scores"] == first.record["scores"]
    assert Path("fits").read_text() == "x"


def test_an_object_that_reads_the_whole_test_set_is_shown_so():
    class Centred:
        def fit(self, train):
            pass

        def score(self, test):
            return test.column("a") - test.column("a").mean()

    assert shown(esabench.run(Centred(), *plain_mission(), threshold=Fixed(5))) == "all later rows"
    assert esabench.results()["look_ahead_seconds"].item() == 300


@pytest.mark.parametrize(
    ("keys", "declared", "text"),
    [
        (["hbos"], 0, "none"),
        (["global_std5", "threshold=dynamic"], 70, "2,100 rows"),
        (["outlier_model"], 0, "unknown"),
        (["secret"], 0, "unknown"),
        (["ensemble", "detector.model.members=[hbos,pcc]"], 0, "none"),
        (["ensemble", "detector.model.members=[hbos,secret]"], 0, "unknown"),
    ],
)
def test_a_run_that_was_stored_without_a_probe_shows_only_a_built_ins_word(keys, declared, text):
    plug_in("secret", LOGS_ITS_FITS)
    run = esabench.run(*keys, *plain_mission(), config_dir="plugs")
    claim = {"rows": declared, "period_seconds": 1.0, "post_seconds": 0.0, "lead_seconds": 0.0}
    upgraded = upgrade_record(run.record | {"format": 1, "look_ahead": claim}, run.folder)
    assert str(RunRecord.from_json(upgraded).look_ahead) == text
