"""From telemetry to alarms: fit, score, threshold and post-processing.

A config, an object and the checker all take these steps. They differ only in the store that they hand them.
"""

import uuid
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.pipeline import calls
from esabench.pipeline.outputs import Detection, FitRecord, RaisedAlarms, Scores, ScoresOfOneFit
from esabench.pipeline.resources.meter import measured
from esabench.post.processing import PostProcessing
from esabench.protocols import (
    Model,
    Resumable,
    Storable,
    Threshold,
    offers,
    scores_in_raw_units,
    scoring_settings,
    uses_training_scores,
)
from esabench.store.stages import Stage, StageName, StageStore


@dataclass(frozen=True, eq=False)
class Detector:
    name: str
    model: Model
    threshold: Threshold
    post: PostProcessing
    device: str


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    record: FitRecord


class FittedDetector:
    """A detector with its training rows. It is fitted, or loaded, only when a score is not in the store."""

    def __init__(self, detector: Detector, train: Telemetry, store: StageStore) -> None:
        self.detector, self.train, self._store = detector, train, store

    @cached_property
    def fit(self) -> Fit:
        if offers(self.detector.model, Storable):
            fit = self._store.get(Stage("model", self._compute, self._save, self._load))
        else:
            fit = self._compute()
        self._store.drop_checkpoint()
        return fit

    def _compute(self) -> Fit:
        checkpoint = self._store.checkpoint() if offers(self.detector.model, Resumable) else None
        with measured() as cost:
            history = calls.fit(self.detector.model, self.train, checkpoint)
        return Fit(self.detector.model, FitRecord(uuid.uuid4().hex, self.detector.device, cost, history))

    def _save(self, fit: Fit, folder: Path) -> None:
        assert offers(fit.model, Storable)
        fit.record.save(folder)
        calls.save(fit.model, folder / "model")

    def _load(self, folder: Path) -> Fit | None:
        if not any((folder / "model").glob("*")):  # Its `save` is for something else, or it learns nothing.
            return None
        return Fit(calls.loaded(self.detector.model, folder / "model"), FitRecord.load(folder))


def fit(detector: Detector, train: Telemetry, store: StageStore) -> FittedDetector:
    """Return the detector with its training rows. The work waits until a score is needed."""
    return FittedDetector(detector, train, store)


def score(fitted: FittedDetector, test: Telemetry, store: StageStore) -> ScoresOfOneFit:
    """Return the test scores and, if the threshold uses them, the training scores of the same fit."""
    with store.one_worker():
        scores = _scores(fitted, test, "scores", store, of_fit=None)
        if not uses_training_scores(fitted.detector.threshold):
            return ScoresOfOneFit(scores, None)
        training = _scores(fitted, fitted.train, "training_scores", store, of_fit=scores.fit.id)
        if training.fit.id != scores.fit.id:  # The fit behind the cached test scores is gone, so there is a new one.
            scores = _scores(fitted, test, "scores", store, of_fit=training.fit.id)
        return ScoresOfOneFit(scores, training)


def _scores(fitted: FittedDetector, data: Telemetry, name: StageName, store: StageStore, of_fit: str | None) -> Scores:
    """Return the stored scores if they are of the given fit, or of any if that is None. Otherwise compute them."""

    def compute() -> Scores:
        model, record = fitted.fit.model, fitted.fit.record
        with measured() as cost:
            values = calls.scores_of(fitted.detector.name, model, data, training=name == "training_scores")
        return Scores(values, uuid.uuid4().hex, record, cost, scores_in_raw_units(model))

    def load(folder: Path) -> Scores | None:
        stored = Scores.load(folder)
        return stored if of_fit in (None, stored.fit.id) else None

    return store.get(Stage(name, compute, Scores.save, load, is_mapped=True))


def raise_alarms(fitted: FittedDetector, scores: ScoresOfOneFit, test: Telemetry, store: StageStore) -> Detection:
    """Return the alarms that the threshold raises, with what the stages so far have recorded."""
    detector = fitted.detector

    def compute() -> RaisedAlarms:
        training = scores.training.values if scores.training else None
        with measured() as cost:
            flags = calls.flags_of(detector.name, detector.threshold, fitted.train, training, test, scores.test.values)
            alarms = Alarms.from_flags(flags, test.grid, test.targets)
        return RaisedAlarms(alarms, scores.ids, cost)

    def load(folder: Path) -> RaisedAlarms | None:
        stored = RaisedAlarms.load(folder)
        return stored if stored.score_ids == scores.ids else None

    raised = store.get(Stage("alarms", compute, RaisedAlarms.save, load))
    costs = {"fit": scores.test.fit.cost, "score": scores.test.cost, "threshold": raised.cost}
    if scores.training:
        costs["score_training"] = scores.training.cost
    own = scores.test
    return Detection(raised.alarms, own.values, own.in_raw_units, own.fit, costs, scoring_settings(detector.model))


def post_process(fitted: FittedDetector, detection: Detection, test: Telemetry) -> Detection:
    """Return the detection with its alarms withheld, merged, dropped and held as the `post` keys say."""
    post = fitted.detector.post
    if not post.is_active:
        return detection
    with measured() as cost:
        alarms = post.apply(detection.alarms, fitted.train, test)
    return replace(detection, alarms=alarms, costs=detection.costs | {"post": cost}, post_delay=post.delay)
