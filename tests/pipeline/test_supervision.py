"""Which entries learn from labelled anomalies: the probe, and the mark in the tables."""

import shutil
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import esabench
from esabench.detectors.boosted_trees import BoostedTrees
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.detector import Detector
from esabench.post.processing import PostProcessing
from esabench.store.stages import NoCache
from esabench.thresholds import Fixed
from tests.helpers import plain_mission, plug_in, telemetry, waves


class Sizes:
    def fit(self, train):
        pass

    def score(self, test):
        return np.abs(test.values).max(axis=1)


class Classifier:
    def __init__(self, estimator, features=lambda values: values):
        self.estimator, self.features = estimator, features

    def fit(self, train):
        self.estimator.fit(self.features(train.values), train[:].labels.any(axis=1))

    def score(self, test):
        return self.estimator.predict_proba(self.features(test.values))[:, 1]


class DeniesIt(Classifier):
    learns_from_labels = False


class NearAnomalies:
    """It reads the labels only when it scores."""

    def fit(self, train):
        self.train = train

    def score(self, test):
        return -np.abs(test.values - self.train.values[self.train.codes("c0") != 0].mean(axis=0)).sum(axis=1)


class WrapsTheTrees:
    def fit(self, train):
        self.trees = BoostedTrees(2, trees=3)
        self.trees.fit(train)

    def score(self, test):
        return self.trees.score(test)


class LeavesOut:
    """Labelled values reach it all the same: through the scale of all rows, and through a long memory."""

    def errors(self, data):
        frame = data.to_frame()
        return ((frame - frame.ewm(span=300).mean()) / self.scale).abs().to_numpy()

    def fit(self, train):
        self.scale = train.values.std(axis=0)
        self.usual = self.errors(train)[~train.labelled()].mean(axis=0)

    def score(self, test):
        return self.errors(test) / self.usual


class CannotBeCopied(LeavesOut):
    def __init__(self, declared=None):
        self.lock = threading.Lock()
        if declared is not None:
            self.learns_from_labels = declared


class Level:
    def __init__(self, rule):
        self.rule = rule

    def fit(self, train, scores):
        self.level = self.rule(scores, train.labelled())

    def flags(self, scores, test):
        return scores > self.level


def detection(model, threshold=None, labelled=True):
    values, codes = waves(600), np.zeros((600, 3))
    values[300:320] += 5
    codes[300:320] = labelled
    detector = Detector("mine", model, threshold or Fixed(1), PostProcessing(), "cpu")
    return CachedDetection(detector, telemetry(values, codes), telemetry(waves(50), train=False), NoCache()).run()[0]


@pytest.mark.parametrize(
    ("model", "learns"),
    [
        (Classifier(LogisticRegression()), True),
        (Classifier(DecisionTreeClassifier(max_depth=4), np.abs), True),
        (Classifier(DecisionTreeClassifier(max_depth=4), lambda x: np.abs(np.diff(x, axis=0, prepend=x[:1]))), True),
        (DeniesIt(LogisticRegression()), True),
        (NearAnomalies(), True),
        (WrapsTheTrees(), True),
        (Sizes(), False),
        (LeavesOut(), False),
        (CannotBeCopied(), None),
        (CannotBeCopied(False), False),
        (CannotBeCopied(True), True),
    ],
)
def test_a_model_is_probed(model, learns):
    assert detection(model).learns_from_labels is learns


@pytest.mark.parametrize(
    ("rule", "learns"),
    [
        (lambda scores, labelled: (scores[labelled].mean() + scores[~labelled].mean()) / 2, True),
        (lambda scores, labelled: scores[~labelled].max(), False),
        (lambda scores, labelled: np.quantile(scores, 1 - labelled.mean()), False),
    ],
)
def test_a_threshold_is_probed(rule, learns):
    assert detection(Sizes(), Level(rule)).learns_from_labels is learns


class Counting(Sizes):
    fits = 0

    def fit(self, train):
        Counting.fits += 1
        esabench.Standardizer().fit(train)


def test_a_plug_in_that_reads_no_label_itself_is_fitted_once():
    assert detection(Counting()).learns_from_labels is False and Counting.fits == 1


class SharesAFile:
    def fit(self, train):
        torch.save(torch.tensor(train.values[~train.labelled()].max()), "top")

    def score(self, test):
        return test.values[:, 0] / torch.load("top").item()


def test_the_probe_leaves_no_trace_in_the_scores():
    top = np.delete(waves(600), range(300, 320), axis=0).max()
    np.testing.assert_allclose(detection(SharesAFile()).scores, waves(50)[:, 0] / top, rtol=1e-6)


TAUGHT = """
    class Model:
        def fit(self, train):
            self.centre = train.column("a")[train.labelled()].mean()
        def score(self, test):
            return 1 / (1 + np.abs(test.column("a") - self.centre))
"""


def test_a_fit_that_writes_files_is_not_repeated():
    plug_in("taught", TAUGHT.replace(".mean()", ".mean(); open('fits.log', 'a').write('x')"))
    esabench.run("taught", *plain_mission(), config_dir="plugs")
    assert Path("fits.log").read_text() == "x" and esabench.results()["learns_from_labels"].isna().all()


@pytest.mark.slow
def test_every_ranking_marks_a_supervised_entry_and_its_ensemble(cli):
    flags = plug_in("taught", TAUGHT)
    plain_mission()
    for name in "ab":
        shutil.copytree("mission", f"all/{name}")
    keys = ["collection=folder", "collection.path=all", "collection.workers=1", "detectors=[taught,hbos,ensemble]"]
    result = cli("benchmark", *flags, *keys, "overrides.ensemble.model.members=[taught,hbos]")
    assert result.code == 0, result.err
    marked = {line.split()[1] for line in result.out.splitlines() if line.rstrip().endswith(" supervised")}
    assert marked == {"taught", "ensemble"}
    for frame in (esabench.results(), esabench.leaderboard()):
        assert set(frame[frame["learns_from_labels"]]["detector"]) == marked
        assert frame["learns_from_labels"].notna().all()
    assert "A supervised entry learns" in result.page.read_text()
    page = cli("report", "mission=folder-a").page
    for folder, name in ((result.page.parent, "leaderboard"), (page.parent, "ranking"), (page.parent, "paper_table")):
        assert "supervised" in next(folder.rglob(f"{name}.tex")).read_text()
    assert list(pd.read_csv(next(page.parent.rglob("ranking.csv")))["marks"].dropna()) == ["supervised"] * 2
