"""A fitted detector's responses to made-up telemetry."""

from dataclasses import dataclass

import numpy as np

from esabench.checker import scene
from esabench.checker.scene import Scene
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.pipeline.direct import Detector


@dataclass(frozen=True)
class Finding:
    name: str
    title: str
    verdict: str
    detail: str = ""


@dataclass(frozen=True, eq=False)
class Response:
    """Both are rows x columns: one column, or one for each target."""

    scores: np.ndarray
    flags: np.ndarray

    def differs(self, other: "Response") -> np.ndarray:
        """The rows in which a flag differs, or a score by more than rounding."""
        finite = np.abs(self.scores[np.isfinite(self.scores)])
        slack = 1e-5 * float(np.median(finite)) if len(finite) else 0.0
        scores = ~np.isclose(self.scores, other.scores, 1e-5, slack, equal_nan=True)
        return scores.any(1) | (self.flags != other.flags).any(1)


class Probe:
    """A copy of a detector, fitted to a scene. `usual` is its response to the nominal test scene."""

    def __init__(self, detector: Detector, training: Scene) -> None:
        self.train, self.test = training.telemetry(labelled=True), scene.test().telemetry(labelled=False)
        self.detector = detector.fresh().fit(self.train)
        self.usual = self.respond(self.test)

    def respond(self, test: Scene | Telemetry) -> Response:
        data = test.telemetry(labelled=False) if isinstance(test, Scene) else test
        detection = self.detector.detect(data)
        flags = [
            Alarms({None: own}).rows(data.grid).to_flags(len(data)) for own in detection.alarms.by_channel.values()
        ]
        return Response(np.array(detection.scores).reshape(len(data), -1), np.stack(flags, 1))

    def alarmed(self, response: Response, places: list[slice] = scene.PLACES) -> int:
        """In how many of the places it flags clearly more rows than it does on the nominal scene."""
        gains = [response.flags[rows].any(1).mean() - self.usual.flags[rows].any(1).mean() for rows in places]
        return sum(bool(gain >= 0.1) for gain in gains)
