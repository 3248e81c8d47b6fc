"""From telemetry to alarms: fit, score, threshold and post-processing.

A config, an object and the checker all take these steps. They differ only in the store that they hand them.
"""

import uuid
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from esabench import plug_in_calls
from esabench.console import recording, warn_again
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.detectors.ensemble import Ensemble, Member
from esabench.errors import require
from esabench.meter import StageCost, measured
from esabench.pipeline.off_grid import at_sample_times
from esabench.pipeline.outputs import Detection, FitRecord, RaisedAlarms, Scores, ScoresOfOneFit
from esabench.post.processing import PostProcessing
from esabench.probe.measure import ReadAhead, probe_model, probe_threshold
from esabench.probe.snapshot import Snapshot
from esabench.protocols import (
    Model,
    Resumable,
    ScoresSamples,
    Storable,
    Threshold,
    held_out_share,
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

    @property
    def members(self) -> list["Detector"]:
        """An ensemble's members, each as a detector of its own. Any other detector has none."""
        members: list[Member] = self.model.members if isinstance(self.model, Ensemble) else []
        return [Detector(each.name, each.model, each.threshold, PostProcessing(), self.device) for each in members]


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    record: FitRecord


class FittedDetector:
    """A detector with its training rows. It is fitted, or loaded, only when a score is not in the store.

    With `is_wanted`, the model and the threshold are always fitted, and the scores are those of that very fit.
    With `probes`, the look-ahead of each is measured, unless the store has it.
    """

    def __init__(
        self, detector: Detector, train: Telemetry, store: StageStore, is_wanted: bool = False, probes: bool = False
    ) -> None:
        self.detector, self.train, self.store, self.is_wanted, self.probes = detector, train, store, is_wanted, probes
        self.members = [
            FittedDetector(each, train, store.of_member(position), is_wanted, probes)
            for position, each in enumerate(detector.members)
        ]
        self.fit_warnings: list[str] = []
        self.held_out_rows = round(held_out_share(detector.threshold) * len(train))
        """So many of the last training rows are the threshold's, and the model is not fitted on them."""

    @cached_property
    def fit(self) -> Fit:
        with recording() as self.fit_warnings:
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
            history = plug_in_calls.fit(self.detector.model, train, checkpoint)
        return Fit(self.detector.model, FitRecord(uuid.uuid4().hex, self.detector.device, cost, history))

    def _save(self, fit: Fit, folder: Path) -> None:
        assert offers(fit.model, Storable)
        fit.record.save(folder)
        plug_in_calls.save(fit.model, folder / "model")

    def _load(self, folder: Path) -> Fit | None:
        if not any((folder / "model").glob("*")):  # Its `save` is for something else, or it learns nothing.
            return None
        return Fit(plug_in_calls.loaded(self.detector.model, folder / "model"), FitRecord.load(folder))


def fit(
    detector: Detector, train: Telemetry, store: StageStore, is_wanted: bool = False, probes: bool = False
) -> FittedDetector:
    """Return the detector with its training rows. The work waits until a score is needed."""
    return FittedDetector(detector, train, store, is_wanted, probes)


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

    probes = fitted.probes and name == "scores"
    unprobed: Scores | None = None

    def compute() -> Scores:
        if fitted.members:
            return _votes(fitted, data, name)
        if unprobed:
            return replace(unprobed, read_ahead=_probe_behind(unprobed, fitted, data))
        model, record = fitted.fit.model, fitted.fit.record
        warn_again(fitted.fit_warnings)  # A job that finds these scores does not open the model's entry.
        has_seen_them = name == "training_scores" and not fitted.held_out_rows
        before = Snapshot(model) if probes else None
        with measured() as cost:
            values = plug_in_calls.scores_of(fitted.detector.name, model, data, training=has_seen_them)
        read_ahead = probe_model(model, before, data, values) if before else None
        return Scores(values, uuid.uuid4().hex, record, cost, scores_in_raw_units(model), read_ahead)

    def load(folder: Path) -> Scores | None:
        nonlocal unprobed
        stored = Scores.load(folder)
        if of_fit not in (None, stored.fit.id):
            return None
        if probes and stored.read_ahead is None:
            unprobed = stored
            return None
        return stored

    return store.get(Stage(name, compute, Scores.save, load, is_mapped=True))


def _probe_behind(stored: Scores, fitted: FittedDetector, test: Telemetry) -> ReadAhead:
    """Return the look-ahead of the model behind scores that were stored without it. No network is trained for that."""
    if stored.fit.history and not fitted.is_wanted and not fitted.store.has_model():
        return ReadAhead.of(fitted.detector.model, None)
    model = fitted.fit.model
    return probe_model(model, Snapshot(model), test, stored.values)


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
    record = ensemble.fit.record
    if any(each.fit and each.fit.history and each.fit.device == "cpu" for each in detections):
        record = replace(record, device="cpu")
    read_ahead = ReadAhead.combined([each.read_ahead for each in detections], max) if ensemble.probes else None
    return Scores(values, uuid.uuid4().hex, record, total, in_raw_units=False, read_ahead=read_ahead)


def fit_threshold(fitted: FittedDetector, scores: ScoresOfOneFit) -> None:
    """Fit the threshold on the training rows' scores, or on those of the held-out rows alone."""
    rows = slice(-fitted.held_out_rows, None)
    train = fitted.train[rows] if fitted.held_out_rows else fitted.train
    plug_in_calls.fit_threshold(
        fitted.detector.threshold, train, scores.training.values[rows] if scores.training else None
    )


def raise_alarms(fitted: FittedDetector, scores: ScoresOfOneFit, test: Telemetry, store: StageStore) -> Detection:
    """Return the alarms that the threshold raises, with what the stages so far have recorded."""
    detector = fitted.detector

    def compute() -> RaisedAlarms:
        with measured() as cost:
            fit_threshold(fitted, scores)
            before = Snapshot(detector.threshold) if fitted.probes else None
            flags = plug_in_calls.flags_of(detector.name, detector.threshold, test, scores.test.values)
            alarms = Alarms.from_flags(flags, test.grid, test.targets)
            levels = plug_in_calls.levels_of(detector.threshold, test)
            if len(alarms) and offers(detector.model, ScoresSamples):
                model = fitted.fit.model
                assert offers(model, ScoresSamples)
                alarms = at_sample_times(alarms, model, test, levels)
        read_ahead = probe_threshold(detector.threshold, before, test, scores.test.values, flags) if before else None
        return RaisedAlarms(alarms, scores.ids, cost, levels, read_ahead)

    def load(folder: Path) -> RaisedAlarms | None:
        stored = RaisedAlarms.load(folder)
        lacks_probe = fitted.probes and stored.read_ahead is None
        return stored if stored.score_ids == scores.ids and not (fitted.is_wanted or lacks_probe) else None

    raised = store.get(Stage("alarms", compute, RaisedAlarms.save, load))
    costs = {"fit": scores.test.fit.cost, "score": scores.test.cost, "threshold": raised.cost}
    if scores.training:
        costs["score_training"] = scores.training.cost
    parts = [found or ReadAhead(None, None) for found in (scores.test.read_ahead, raised.read_ahead)]
    return Detection(
        raised.alarms,
        scores.test.values,
        scores.test.in_raw_units,
        scores.test.fit,
        costs,
        scoring_settings(detector.model),
        raised.levels,
        ReadAhead.combined(parts, sum),
    )


def post_process(fitted: FittedDetector, detection: Detection, test: Telemetry) -> Detection:
    """Return the detection with its alarms withheld, merged, dropped, held and started early as the `post` keys say."""
    post = fitted.detector.post
    if not post.is_active:
        return detection
    with measured() as cost:
        alarms = post.apply(detection.alarms, fitted.train, test)
    return replace(detection, alarms=alarms, costs=detection.costs | {"post": cost}, post_delay=post.delay)
