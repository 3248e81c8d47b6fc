"""From telemetry to alarms: fit, score, threshold and post-processing.

A config, an object and the checker all take these steps. They differ only in the store that they hand them.
"""

import uuid
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.detectors.ensemble import Ensemble, Member
from esabench.errors import require
from esabench.pipeline import calls
from esabench.pipeline.off_grid import at_sample_times
from esabench.pipeline.outputs import Detection, FitRecord, RaisedAlarms, Scores, ScoresOfOneFit
from esabench.pipeline.resources.meter import StageCost, measured
from esabench.post.processing import PostProcessing
from esabench.protocols import (
    Model,
    Resumable,
    ScoresSamples,
    Storable,
    Threshold,
    held_out_share,
    offers,
    rows_read_ahead,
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

    @property
    def members(self) -> list["Detector"]:
        """An ensemble's members, each as a detector of its own. Any other detector has none."""
        members: list[Member] = self.model.members if isinstance(self.model, Ensemble) else []
        return [Detector(each.name, each.model, each.threshold, PostProcessing(), self.device) for each in members]

    @property
    def rows_read_ahead(self) -> int | None:
        """How many later rows its model and its threshold read to decide on a row. None if one does not say."""
        by_models = [member.rows_read_ahead for member in self.members] or [rows_read_ahead(self.model)]
        by_threshold = rows_read_ahead(self.threshold)
        if by_threshold is None or None in by_models:
            return None
        return max(rows or 0 for rows in by_models) + by_threshold


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    record: FitRecord


class FittedDetector:
    """A detector with its training rows. It is fitted, or loaded, only when a score is not in the store.

    One that `is_wanted` for itself always is, and so is its threshold. Its scores are then those of that very fit.
    """

    def __init__(self, detector: Detector, train: Telemetry, store: StageStore, is_wanted: bool = False) -> None:
        self.detector, self.train, self.store, self.is_wanted = detector, train, store, is_wanted
        self.members = [
            FittedDetector(each, train, store.of_member(position), is_wanted)
            for position, each in enumerate(detector.members)
        ]
        self.held_out_rows = round(held_out_share(detector.threshold) * len(train))
        """So many of the last training rows are the threshold's, and the model is not fitted on them."""

    @cached_property
    def fit(self) -> Fit:
        if offers(self.detector.model, Storable):
            fit = self.store.get(Stage("model", self._compute, self._save, self._load))
        else:
            fit = self._compute()
        self.store.drop_checkpoint()
        return fit

    def _compute(self) -> Fit:
        checkpoint = self.store.checkpoint() if offers(self.detector.model, Resumable) else None
        train = self.train[: -self.held_out_rows] if self.held_out_rows else self.train
        with measured() as cost:
            history = calls.fit(self.detector.model, train, checkpoint)
        return Fit(self.detector.model, FitRecord(uuid.uuid4().hex, self.detector.device, cost, history))

    def _save(self, fit: Fit, folder: Path) -> None:
        assert offers(fit.model, Storable)
        fit.record.save(folder)
        calls.save(fit.model, folder / "model")

    def _load(self, folder: Path) -> Fit | None:
        if not any((folder / "model").glob("*")):  # Its `save` is for something else, or it learns nothing.
            return None
        return Fit(calls.loaded(self.detector.model, folder / "model"), FitRecord.load(folder))


def fit(detector: Detector, train: Telemetry, store: StageStore, is_wanted: bool = False) -> FittedDetector:
    """Return the detector with its training rows. The work waits until a score is needed."""
    return FittedDetector(detector, train, store, is_wanted)


def score(fitted: FittedDetector, test: Telemetry, store: StageStore) -> ScoresOfOneFit:
    """Return the test scores and, if the threshold uses them, the training scores of the same fit."""
    with store.one_worker():
        scores = _scores(fitted, test, "scores", store, of_fit=fitted.fit.record.id if fitted.is_wanted else None)
        if not uses_training_scores(fitted.detector.threshold):
            return ScoresOfOneFit(scores, None)
        training = _scores(fitted, fitted.train, "training_scores", store, of_fit=scores.fit.id)
        if training.fit.id != scores.fit.id:  # The fit behind the cached test scores is gone, so there is a new one.
            scores = _scores(fitted, test, "scores", store, of_fit=training.fit.id)
        return ScoresOfOneFit(scores, training)


def _scores(fitted: FittedDetector, data: Telemetry, name: StageName, store: StageStore, of_fit: str | None) -> Scores:
    """Return the stored scores if they are of the given fit, or of any if that is None. Otherwise compute them."""

    def compute() -> Scores:
        if fitted.members:
            return _votes(fitted, data, name)
        model, record = fitted.fit.model, fitted.fit.record
        has_seen_them = name == "training_scores" and not fitted.held_out_rows
        with measured() as cost:
            values = calls.scores_of(fitted.detector.name, model, data, training=has_seen_them)
        return Scores(values, uuid.uuid4().hex, record, cost, scores_in_raw_units(model))

    def load(folder: Path) -> Scores | None:
        stored = Scores.load(folder)
        return stored if of_fit in (None, stored.fit.id) else None

    return store.get(Stage(name, compute, Scores.save, load, is_mapped=True))


def _votes(ensemble: FittedDetector, test: Telemetry, name: StageName) -> Scores:
    """Return an ensemble's scores. Each member takes all the steps itself, and the cost is the sum of theirs."""
    require(name == "scores", "An ensemble decides by detector.model.votes, and takes no threshold that learns.")
    assert isinstance(ensemble.detector.model, Ensemble)
    detections = [raise_alarms(each, score(each, test, each.store), test, each.store) for each in ensemble.members]
    if ensemble.is_wanted:  # A member's `load` may have returned a new model.
        for member, own in zip(ensemble.detector.model.members, ensemble.members):
            member.model = own.fit.model
    values = ensemble.detector.model.tally(each.alarms.to_flags(test.grid, test.targets) for each in detections)
    costs = [cost for each in detections for cost in each.costs.values()]
    total = StageCost(sum(cost.seconds for cost in costs), max(cost.peak_memory or 0 for cost in costs))
    return Scores(values, uuid.uuid4().hex, ensemble.fit.record, total, in_raw_units=False)


def fit_threshold(fitted: FittedDetector, scores: ScoresOfOneFit) -> None:
    """Fit the threshold on the training rows' scores, or on those of the held-out rows alone."""
    rows = slice(-fitted.held_out_rows, None)
    train = fitted.train[rows] if fitted.held_out_rows else fitted.train
    calls.fit_threshold(fitted.detector.threshold, train, scores.training.values[rows] if scores.training else None)


def raise_alarms(fitted: FittedDetector, scores: ScoresOfOneFit, test: Telemetry, store: StageStore) -> Detection:
    """Return the alarms that the threshold raises, with what the stages so far have recorded."""
    detector = fitted.detector

    def compute() -> RaisedAlarms:
        with measured() as cost:
            fit_threshold(fitted, scores)
            flags = calls.flags_of(detector.name, detector.threshold, test, scores.test.values)
            alarms = Alarms.from_flags(flags, test.grid, test.targets)
            levels = calls.levels_of(detector.threshold, test)
            if len(alarms) and offers(detector.model, ScoresSamples):
                model = fitted.fit.model
                assert offers(model, ScoresSamples)
                alarms = at_sample_times(alarms, model, test, levels)
        return RaisedAlarms(alarms, scores.ids, cost, levels)

    def load(folder: Path) -> RaisedAlarms | None:
        stored = RaisedAlarms.load(folder)
        return stored if stored.score_ids == scores.ids and not fitted.is_wanted else None

    raised = store.get(Stage("alarms", compute, RaisedAlarms.save, load))
    costs = {"fit": scores.test.fit.cost, "score": scores.test.cost, "threshold": raised.cost}
    if scores.training:
        costs["score_training"] = scores.training.cost
    return Detection(
        raised.alarms,
        scores.test.values,
        scores.test.in_raw_units,
        scores.test.fit,
        costs,
        scoring_settings(detector.model),
        raised.levels,
        detector.rows_read_ahead,
    )


def post_process(fitted: FittedDetector, detection: Detection, test: Telemetry) -> Detection:
    """Return the detection with its alarms withheld, merged, dropped, held and started early as the `post` keys say."""
    post = fitted.detector.post
    if not post.is_active:
        return detection
    with measured() as cost:
        alarms = post.apply(detection.alarms, fitted.train, test)
    return replace(detection, alarms=alarms, costs=detection.costs | {"post": cost}, post_delay=post.delay)
