"""A detector: the one object that turns telemetry into alarms. A run, the checker and a monitor all call it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from esabench import plug_in_calls
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.dataset.preparation import Preparation
from esabench.detectors.ensemble import Ensemble
from esabench.errors import require
from esabench.pipeline.off_grid import at_sample_times
from esabench.pipeline.outputs import Detection
from esabench.post.memory import RareEventMemory
from esabench.post.processing import PostProcessing
from esabench.protocols import Model, ScoresSamples, Threshold, held_out_share, offers, uses_training_scores


@dataclass(eq=False)
class Detector:
    """Preprocessing, a model, a threshold and post-processing.

    Call `fit(train)` once, and then `detect(data)` on any telemetry. The methods below those two are their steps.
    A run calls the steps one by one, and skips each whose output is cached; see cached_detection.py.
    """

    name: str
    model: Model
    threshold: Threshold
    post: PostProcessing
    device: str
    memory: RareEventMemory | None = None
    """The rare events that post-processing has learned from the training rows."""
    preparation: Preparation | None = None
    """How to turn a file into telemetry. Only a kept detector needs it."""
    member_of: str | None = None
    """The name of the ensemble in which this detector votes."""

    @cached_property
    def members(self) -> list["Detector"]:
        """The detectors that vote in an ensemble. The list is empty for any other detector."""
        members = self.model.members if isinstance(self.model, Ensemble) else []
        return [
            Detector(each.name, each.model, each.threshold, PostProcessing(), self.device, member_of=self.name)
            for each in members
        ]

    def fit(self, train: Telemetry) -> "Detector":
        """Fit every part in place, and return the detector."""
        for member in self.members:
            member.fit(train)
        self.fit_model(train)
        self.fit_threshold(train, self.score_training(train) if uses_training_scores(self.threshold) else None)
        self.fit_post(train)
        return self

    def detect(self, data: Telemetry) -> Detection:
        """Return the fitted detector's alarms and scores."""
        scores = self.score(data, allow_all_nan=self.member_of is not None)  # The other members may still vote.
        return Detection(self.post_process(self.to_alarms(self.flag(scores, data), data), data), scores)

    def fit_model(self, train: Telemetry, checkpoint: Path | None = None) -> plug_in_calls.History:
        """Fit the model on the training rows that are not held out, and return its losses."""
        held_out = self._held_out_rows(train)
        return plug_in_calls.fit(self.model, train[:-held_out] if held_out else train, checkpoint)

    def score_training(self, train: Telemetry) -> np.ndarray:
        """Return the scores of all training rows."""
        require(not self.members, "An ensemble decides by detector.model.votes, and takes no threshold that learns.")
        return plug_in_calls.scores_of(self.name, self.model, train, training=not self._held_out_rows(train))

    def fit_threshold(self, train: Telemetry, training_scores: np.ndarray | None) -> None:
        """Fit the threshold on the held-out training rows, or on all of them if it holds none out."""
        held_out = self._held_out_rows(train)
        if held_out:
            train = train[-held_out:]
            training_scores = None if training_scores is None else training_scores[-held_out:]
        plug_in_calls.fit_threshold(self.threshold, train, training_scores)

    def fit_post(self, train: Telemetry) -> None:
        self.memory = self.post.memory_of(train)

    def score(self, data: Telemetry, allow_all_nan: bool = False) -> np.ndarray:
        if self.members:
            return self.count_votes([member.detect(data).alarms for member in self.members], data)
        return plug_in_calls.scores_of(self.name, self.model, data, allow_all_nan=allow_all_nan)

    def count_votes(self, alarms_by_member: Iterable[Alarms], data: Telemetry) -> np.ndarray:
        """Return an ensemble's scores."""
        assert isinstance(self.model, Ensemble)
        for listed, member in zip(self.model.members, self.members):
            listed.model = member.model  # Loading a member from the cache may have replaced its model.
        return self.model.tally(alarms.to_flags(data.grid, data.targets) for alarms in alarms_by_member)

    def flag(self, scores: np.ndarray, data: Telemetry) -> np.ndarray:
        return plug_in_calls.flags_of(self.name, self.threshold, data, scores)

    def to_alarms(self, flags: np.ndarray, data: Telemetry) -> Alarms:
        """Return the flagged rows as intervals. A model that scores raw samples moves their starts off the grid."""
        alarms = Alarms.from_flags(flags, data.grid, data.targets)
        if len(alarms) and offers(self.model, ScoresSamples):
            scores_of = partial(plug_in_calls.sample_scores_of, self.model, data)
            return at_sample_times(alarms, scores_of, data, plug_in_calls.levels_of(self.threshold, data))
        return alarms

    def post_process(self, alarms: Alarms, data: Telemetry) -> Alarms:
        return self.post.apply_with(self.memory, alarms, data) if self.post.is_active else alarms

    def _held_out_rows(self, train: Telemetry) -> int:
        """Return how many of the last training rows are kept from the model, for the threshold to be fitted on."""
        return round(held_out_share(self.threshold) * len(train))
