"""Detectors as objects in memory. Nothing says when an object has changed, so none of its stages is cached."""

import copy
import inspect
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from esabench.config import components
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.errors import require
from esabench.pipeline import detection
from esabench.pipeline.evaluate import Detection
from esabench.pipeline.execute import store_output
from esabench.pipeline.job import Job
from esabench.pipeline.resources.meter import measured
from esabench.post.processing import PostProcessing
from esabench.store.runs import Run
from esabench.thresholds import Contamination


@dataclass(eq=False)
class Detector:
    name: str
    model: Any
    threshold: Any
    post: PostProcessing
    stages: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, job: Job, device: str, model: Any = None, threshold: Any = None) -> "Detector":
        """The job's detector, but for the objects given. A model that comes alone gets the contamination threshold."""
        if threshold is None:
            threshold = job.build("threshold", device) if model is None else Contamination()
        model = job.build("model", device) if model is None else model
        for role, component in (("model", model), ("threshold", threshold)):
            require(not isinstance(component, type), f"The {role} is a class; pass an instance of it, with ().")
            components.require_methods(role, component)
        return cls(job.name, model, threshold, job.post)

    def fresh(self) -> "Detector":
        """A copy of one that is not fitted."""
        return copy.deepcopy(self)

    def fit(self, train: Telemetry) -> "Detector":
        self._train, self._training_scores = train, None
        with measured(self.stages, "fit"):
            detection.fit(self.model, train)
        if detection.uses_training_scores(self.threshold):
            with measured(self.stages, "score_training"):
                self._training_scores = detection.scores_of(self.name, self.model, train, training=True)
        return self

    def detect(self, test: Telemetry) -> Detection:
        notes: dict[str, Any] = {"stages": dict(self.stages)}
        with measured(notes["stages"], "score"):
            scores = detection.scores_of(self.name, self.model, test)
        with measured(notes["stages"], "threshold"):
            scores = scores.view()
            scores.flags.writeable = False  # As they are when they come from the cache.
            flags = detection.flags_of(self.name, self.threshold, self._train, self._training_scores, test, scores)
            alarms = Alarms.from_flags(flags, test.grid, test.targets)
        alarms = detection.post_processed(self.post, alarms, self._train, test, notes)
        if detection.has_history(self.model):
            notes["history"] = self.model.history
        return Detection(alarms, scores, notes, getattr(self.model, "scores_in_raw_units", False))


def run_objects(job: Job, detector: Detector) -> Run:
    described = {role: _described(getattr(detector, role)) for role in components.METHODS}
    return store_output(job, described, detector.fit(job.dataset.train).detect(job.dataset.test))


def _described(component: Any) -> dict[str, Any]:
    """Its class, and those of its constructor's arguments that it keeps as plain attributes."""
    values = {name: getattr(component, name, ...) for name in inspect.signature(type(component)).parameters}
    values = {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}
    plain = {name: value for name, value in values.items() if value is None or type(value) in (bool, int, float, str)}
    return {"object": detection.class_name(component), **plain}
