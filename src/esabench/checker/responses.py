"""A fitted detector's responses to made-up telemetry."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from esabench.checker import scene
from esabench.checker.scene import Scene
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.pipeline.cached_detection import CachedDetection
from esabench.pipeline.detector import Detector
from esabench.probe.measure import ReadAhead
from esabench.store.stages import NoCache


class Finding(NamedTuple):
    """One row of the table that `esabench check` prints."""

    name: str
    title: str
    verdict: str
    detail: str = ""


@dataclass(frozen=True, eq=False)
class Response:
    """A detector's scores and flags. Each has one column, or one for each target."""

    scores: np.ndarray
    flags: np.ndarray

    def differs(self, other: "Response") -> bool:
        """Return whether a flag differs, or a score by more than rounding."""
        finite = np.abs(self.scores[np.isfinite(self.scores)])
        slack = 1e-5 * float(np.median(finite)) if len(finite) else 0.0
        has_same_scores = np.allclose(self.scores, other.scores, 1e-5, slack, equal_nan=True)
        return not has_same_scores or bool((self.flags != other.flags).any())


class FittedCopy:
    """A copy of a detector, fitted to a scene. `usual` is its response to the nominal test scene."""

    def __init__(self, detector: Detector, training: Scene) -> None:
        self.train, self.test = training.telemetry(labelled=True), scene.test().telemetry(labelled=False)
        self._unfitted, self.detector = detector, copy.deepcopy(detector).fit(self.train)
        self.usual = self.respond(self.test)

    def respond(self, test: Scene | Telemetry) -> Response:
        data = test.telemetry(labelled=False) if isinstance(test, Scene) else test
        detection = self.detector.detect(data)
        flags = [
            Alarms({None: own}).rows(data.grid).to_flags(len(data)) for own in detection.alarms.by_channel.values()
        ]
        return Response(np.array(detection.scores).reshape(len(data), -1), np.stack(flags, 1))

    def responds_otherwise(self, test: Scene) -> bool:
        """Return whether its response to a scene differs from the usual one."""
        return self.usual.differs(self.respond(test))

    @cached_property
    def read_ahead(self) -> ReadAhead:
        """The look-ahead of its model and its threshold, measured as in a run."""
        test = scene.test().with_anomalies(scene.PLACES).telemetry(labelled=False)
        detection, _ = CachedDetection(copy.deepcopy(self._unfitted), self.train, test, NoCache(), probe=True).run()
        return detection.read_ahead

    def alarmed(self, response: Response, places: list[slice] = scene.PLACES) -> int:
        """Return in how many of the places it flags clearly more rows than it does on the nominal scene."""
        gains = [response.flags[rows].any(1).mean() - self.usual.flags[rows].any(1).mean() for rows in places]
        return sum(bool(gain >= 0.1) for gain in gains)
