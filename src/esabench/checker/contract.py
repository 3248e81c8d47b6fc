"""What the pipeline relies on in any detector."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from esabench.checker import scene
from esabench.checker.probe import Finding, Probe
from esabench.pipeline import detection
from esabench.pipeline.direct import Detector
from esabench.pipeline.execute import describe_failure

PASSES, FAILS = "passes", "FAILS"
INPUTS = "inputs left unchanged"


def findings(detector: Detector, probe: Probe) -> Iterator[Finding]:
    per = "each target" if probe.usual.scores.shape[1] > 1 else "each row"
    unscored = int(np.isnan(probe.usual.scores).all(1).sum())
    yield Finding("", "shapes", PASSES, f"a score for {per}" + f"; {unscored} rows have none" * bool(unscored))
    checks = {
        INPUTS: _inputs,
        "determinism": _determinism,
        "saving and loading": _storing,
        "constant channels": _constant,
    }
    for title, check in checks.items():
        try:
            yield Finding("", title, *check(detector, probe))
        except Exception as error:  # Whatever the detector raises here is the finding.
            yield Finding("", title, FAILS, describe_failure(error)[1])


def _inputs(detector: Detector, probe: Probe) -> tuple[str, str]:
    for data, original in ((probe.train, scene.training()), (probe.test, scene.test())):
        if not all(np.array_equal(values, original.values) for values in (data.values, data.block(data.columns).T)):
            return FAILS, "it writes to the telemetry; work on a copy"
    return PASSES, ""


def _determinism(detector: Detector, probe: Probe) -> tuple[str, str]:
    if probe.usual.differs(probe.respond(scene.test())).any():
        return FAILS, "scoring the same rows twice gives other results; seed it, and keep no state between calls"
    if probe.usual.differs(Probe(detector, scene.training()).usual).any():
        return FAILS, "a second fit gives other results; name `seed` in the constructor, and draw from it alone"
    return PASSES, ""


def _storing(detector: Detector, probe: Probe) -> tuple[str, str]:
    fitted = probe.detector.model
    if not detection.can_be_stored(fitted):
        return "skipped", "it has no save and load, so only its scores are cached"
    with TemporaryDirectory() as folder:
        detection.save(fitted, Path(folder, "model"))
        try:
            probe.detector.model = detection.loaded(detector.fresh().model, Path(folder, "model"))
            differs = probe.usual.differs(probe.respond(scene.test())).any()
        finally:
            probe.detector.model = fitted
    return (FAILS, "the loaded model scores otherwise; save all that fit learns") if differs else (PASSES, "")


def _constant(detector: Detector, probe: Probe) -> tuple[str, str]:
    own = Probe(detector, scene.training().with_column(0, 0.5).with_column(scene.OTHER, 0))
    scores = own.respond(scene.test().with_column(0, 0.5).with_column(scene.OTHER, 0)).scores
    if (np.isfinite(probe.usual.scores) & ~np.isfinite(scores)).any():
        return FAILS, "scores turn NaN or infinite; esabench.Standardizer divides safely"
    return PASSES, ""
