"""The entry points that run_job.py still calls."""

from dataclasses import dataclass

from esabench.data.telemetry import Telemetry
from esabench.pipeline.cached_detection import detect_with_cache
from esabench.pipeline.detector import Detector as Detector
from esabench.pipeline.outputs import Detection, Scores
from esabench.store.stages import AnyCache


@dataclass
class FittedDetector:
    detector: Detector
    train: Telemetry
    store: AnyCache
    is_wanted: bool
    probes: bool


@dataclass
class Found:
    detection: Detection
    test: Scores


fit = FittedDetector


def score(fitted: FittedDetector, test: Telemetry, store: AnyCache) -> Found:
    return Found(*detect_with_cache(fitted.detector, fitted.train, test, store, fitted.is_wanted, fitted.probes))


def raise_alarms(fitted: FittedDetector, scores: Found, test: Telemetry, store: AnyCache) -> Detection:
    return scores.detection


def post_process(fitted: FittedDetector, detection: Detection, test: Telemetry) -> Detection:
    return detection
