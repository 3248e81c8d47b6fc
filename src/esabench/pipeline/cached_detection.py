"""Running a detector step by step. Each step is timed, and is skipped if the cache has its output."""

import uuid
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from esabench import plug_in_calls, protocols
from esabench.console import recording, warn_again
from esabench.data.telemetry import Telemetry
from esabench.identity.keys import scores_checksum
from esabench.meter import StageCost, measured
from esabench.pipeline.detector import Detector
from esabench.pipeline.outputs import Detection, FitRecord, RaisedAlarms, Scores
from esabench.probe.measure import ReadAhead, probe_model, probe_threshold
from esabench.probe.snapshot import Snapshot
from esabench.probe.supervision import SupervisionProbe, any_learns, settled
from esabench.protocols import Resumable, ScoresSamples, Storable, offers
from esabench.store.stages import AnyCache, Stage


@dataclass(eq=False)
class CachedDetection:
    """Does what `detector.fit(train).detect(test)` does, but fits a part only if the cache lacks its output."""

    detector: Detector
    train: Telemetry
    test: Telemetry
    cache: AnyCache
    keep_model: bool = False
    """Whether every part must end up fitted, even if its output is cached. The scores then come from that fit."""
    probe: bool = False
    """Whether to measure the look-ahead of the model and the threshold, unless the cache has it."""
    caches_training_scores: bool = True
    """If False, they are computed whenever the alarms are, and their time counts as the threshold's."""
    _fit: FitRecord | None = field(default=None, init=False)
    _fit_warnings: list[str] = field(default_factory=list, init=False)

    def run(self) -> tuple[Detection, Scores]:
        """Return the alarms, and the test scores as the cache holds them."""
        detector = self.detector
        scores, training, raised = self._scores_and_alarms()
        alarms, costs = raised.alarms, {"fit": scores.fit.cost, "score": scores.cost, "threshold": raised.cost}
        if training and self.caches_training_scores:
            costs["score_training"] = training.cost
        if detector.post.is_active:
            with measured() as costs["post"]:
                detector.fit_post(self.train)
                alarms = detector.post_process(alarms, self.test)
        read_ahead = [found or ReadAhead(None, None) for found in (scores.read_ahead, raised.read_ahead)]
        by_model = scores.fit.learns_from_labels
        if not detector.members:
            by_model = settled(detector.model, by_model)
        detection = Detection(
            alarms,
            scores.values,
            in_raw_units=scores.in_raw_units,
            fit=scores.fit,
            costs=costs,
            scoring_settings=protocols.scoring_settings(detector.model),
            levels=raised.levels,
            threshold=detector.threshold,
            read_ahead=ReadAhead.combined(read_ahead, sum),
            learns_from_labels=any_learns([by_model, settled(detector.threshold, raised.learns_from_labels)]),
            post_delay=detector.post.delay if detector.post.is_active else None,
        )
        return detection, scores

    def _fit_model_once(self) -> FitRecord:
        """Fit the model, or load it from the cache. Later calls only return the record of that fit."""
        if self._fit is None:
            stage = Stage("model", self._train_model, self._save_model, self._load_model)
            with recording() as self._fit_warnings:
                self._fit = self.cache.get(stage) if offers(self.detector.model, Storable) else stage.compute()
            self.cache.drop_checkpoint()
        return self._fit

    def _train_model(self) -> FitRecord:
        checkpoint = self.cache.checkpoint() if offers(self.detector.model, Resumable) else None
        supervision = SupervisionProbe(self.detector.model, self.train)
        with measured() as cost:
            history = self.detector.fit_model(supervision.train, checkpoint)
        learns_from_labels = supervision.of_model(checkpoint)
        if supervision.has_disturbed_model:
            self.detector.model = supervision.unfitted
            history = self.detector.fit_model(self.train)
        return FitRecord(uuid.uuid4().hex, self.detector.device, cost, history, learns_from_labels)

    def _save_model(self, fit: FitRecord, folder: Path) -> None:
        assert offers(self.detector.model, Storable)
        fit.save(folder)
        plug_in_calls.save(self.detector.model, folder / "model")

    def _load_model(self, folder: Path) -> FitRecord | None:
        if not any((folder / "model").glob("*")):  # The model's `save` wrote nothing, so it must be fitted again.
            return None
        self.detector.model = plug_in_calls.loaded(self.detector.model, folder / "model")
        return FitRecord.load(folder)

    def _scores_and_alarms(self) -> tuple[Scores, Scores | None, RaisedAlarms]:
        """Return the test scores, the same fit's training scores if the threshold needs them, and its alarms."""
        with self.cache.scoring_lock():
            scores, training = self._test_scores(self._fit_model_once().id if self.keep_model else None), None
            if protocols.uses_training_scores(self.detector.threshold):
                raised = None if self.caches_training_scores else self.cache.find(self._alarms_stage(scores, None))
                if raised:
                    return scores, None, raised
                training = self._training_scores(scores.fit.id)
                if training.fit.id != scores.fit.id:  # The test scores were cached, but their model was fitted again.
                    scores = self._test_scores(training.fit.id)
        return scores, training, self.cache.get(self._alarms_stage(scores, training))

    def _test_scores(self, fit_id: str | None) -> Scores:
        """Return the test scores of the fit with this id. With None, cached scores of any fit will do."""
        cached: Scores | None = None

        def load(folder: Path) -> Scores | None:
            nonlocal cached
            cached = Scores.load_of_fit(folder, fit_id)
            return None if cached and self.probe and cached.read_ahead is None else cached

        def compute() -> Scores:
            if self.detector.members:
                return self._votes()
            if cached:  # Only their look-ahead is missing.
                return replace(cached, read_ahead=self._look_ahead_of(cached))
            return self._new_scores(training=False)

        return self.cache.get(Stage("scores", compute, Scores.save, load, reload_after_saving=True))

    def _training_scores(self, fit_id: str) -> Scores:
        compute, load = partial(self._new_scores, training=True), partial(Scores.load_of_fit, fit_id=fit_id)
        stage = Stage("training_scores", compute, Scores.save, load, reload_after_saving=True)
        return self.cache.get(stage) if self.caches_training_scores else stage.compute()

    def _new_scores(self, training: bool) -> Scores:
        fit, detector = self._fit_model_once(), self.detector
        warn_again(self._fit_warnings)  # They are cached with the scores, since a later job may load only those.
        before = Snapshot(detector.model) if self.probe and not training else None
        with measured() as cost:
            values = detector.score_training(self.train) if training else detector.score(self.test)
        read_ahead = probe_model(detector.model, before, self.test, values) if before else None
        return Scores(values, uuid.uuid4().hex, fit, cost, protocols.scores_in_raw_units(detector.model), read_ahead)

    def _look_ahead_of(self, cached: Scores) -> ReadAhead:
        """Return the look-ahead of the model that made cached scores. No network is trained just to measure it."""
        if cached.fit.history and not self.keep_model and not self.cache.has_model():
            return ReadAhead.of(self.detector.model, None)
        self._fit_model_once()
        return probe_model(self.detector.model, Snapshot(self.detector.model), self.test, cached.values)

    def _votes(self) -> Scores:
        """Return an ensemble's scores. A member shares its cache entries with a job that runs it alone."""
        ensemble = self.detector
        detections = [
            replace(self, detector=member, cache=self.cache.of_member(n)).run()[0]
            for n, member in enumerate(ensemble.members)
        ]
        values = ensemble.count_votes((each.alarms for each in detections), self.test)
        total = StageCost.total([cost for each in detections for cost in each.costs.values()])
        fit = replace(self._fit_model_once(), learns_from_labels=any_learns(d.learns_from_labels for d in detections))
        if any(each.fit and each.fit.history and each.fit.device == "cpu" for each in detections):
            fit = replace(fit, device="cpu")  # So that a job on a GPU warns that a member was trained on a CPU.
        read_ahead = ReadAhead.combined([each.read_ahead for each in detections], max) if self.probe else None
        return Scores(values, uuid.uuid4().hex, fit, total, in_raw_units=False, read_ahead=read_ahead)

    def _alarms_stage(self, scores: Scores, training: Scores | None) -> Stage[RaisedAlarms]:
        """Return the stage of the alarms that the threshold raises on these scores, before post-processing."""
        detector, test = self.detector, self.test
        if self.caches_training_scores:
            score_ids = [each.id for each in (scores, training) if each]
        else:  # Another threshold's job may fit the model again, which gives the same scores a new id.
            score_ids = [str(scores_checksum(scores.values))]

        def load(folder: Path) -> RaisedAlarms | None:
            cached = RaisedAlarms.load(folder)
            lacks_probe = self.probe and cached.read_ahead is None
            return None if cached.score_ids != score_ids or self.keep_model or lacks_probe else cached

        def compute() -> RaisedAlarms:
            supervision = SupervisionProbe(detector.threshold, self.train)
            training_scores = training.values if training else None
            with measured() as cost:
                detector.fit_threshold(supervision.train, training_scores)
                before = Snapshot(detector.threshold) if self.probe else None
                flags = detector.flag(scores.values, test)
                levels = plug_in_calls.levels_of(detector.threshold, test)
                if offers(detector.model, ScoresSamples) and flags.any():  # `to_alarms` will call the model.
                    self._fit_model_once()
                alarms = detector.to_alarms(flags, test)
            if training and not self.caches_training_scores:
                cost = StageCost.total([cost, training.cost])
            read_ahead = probe_threshold(detector.threshold, before, test, scores.values, flags) if before else None
            return RaisedAlarms(alarms, score_ids, cost, levels, read_ahead, supervision.of_threshold(training_scores))

        return Stage("alarms", compute, RaisedAlarms.save, load)
