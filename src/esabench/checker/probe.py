"""A fitted detector's responses to made-up telemetry."""

import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esabench.checker import scene
from esabench.checker.scene import Scene
from esabench.data.alarms import Alarms
from esabench.data.telemetry import Telemetry
from esabench.pipeline.detect import Detector, fit, post_process, raise_alarms, score
from esabench.pipeline.outputs import Detection
from esabench.store.stages import InMemory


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
        """Return a mask of the rows in which a flag differs, or a score by more than rounding."""
        finite = np.abs(self.scores[np.isfinite(self.scores)])
        slack = 1e-5 * float(np.median(finite)) if len(finite) else 0.0
        scores = ~np.isclose(self.scores, other.scores, 1e-5, slack, equal_nan=True)
        return scores.any(1) | (self.flags != other.flags).any(1)


class Fitted:
    """A copy of a detector, which takes the steps of a job with a store that keeps nothing on disk."""

    def __init__(self, detector: Detector, train: Telemetry) -> None:
        self._store = InMemory()
        self.stages = fit(copy.deepcopy(detector), train, self._store)

    def detect(self, test: Telemetry) -> Detection:
        scores = score(self.stages, test, self._store)
        detection = raise_alarms(self.stages, scores, test, self._store)
        return post_process(self.stages, detection, test)


class Probe:
    """A copy of a detector, fitted to a scene. `usual` is its response to the nominal test scene."""

    def __init__(self, detector: Detector, training: Scene) -> None:
        self.train, self.test = training.telemetry(labelled=True), scene.test().telemetry(labelled=False)
        self.fitted = Fitted(detector, self.train)
        self.usual = self.respond(self.test)

    def respond(self, test: Scene | Telemetry) -> Response:
        data = test.telemetry(labelled=False) if isinstance(test, Scene) else test
        detection = self.fitted.detect(data)
        flags = [
            Alarms({None: own}).rows(data.grid).to_flags(len(data)) for own in detection.alarms.by_channel.values()
        ]
        return Response(np.array(detection.scores).reshape(len(data), -1), np.stack(flags, 1))

    @cached_property
    def rows_read_ahead(self) -> int:
        """The most rows by which a change in the test scene moves output that comes before it."""
        ahead, channels = [0], list(range(len(scene.COLUMNS) - 1))
        # The second scene has an alarm under way at each cut, which post-processing may yet take back.
        busy = scene.test().with_rare_events([slice(cut - 1, cut + 59) for cut in scene.CUTS])
        for before, usual in ((scene.test(), self.usual), (busy, self.respond(busy))):
            for cut, size in zip(scene.CUTS, (30, -30, 30)):
                changed = self.respond(before.shifted([slice(cut, None)], channels, size))
                rows = np.flatnonzero(usual.differs(changed)[:cut])
                if len(rows):
                    ahead.append(cut - int(rows[0]))
        return max(ahead)

    def alarmed(self, response: Response, places: list[slice] = scene.PLACES) -> int:
        """Return in how many of the places it flags clearly more rows than it does on the nominal scene."""
        gains = [response.flags[rows].any(1).mean() - self.usual.flags[rows].any(1).mean() for rows in places]
        return sum(bool(gain >= 0.1) for gain in gains)
