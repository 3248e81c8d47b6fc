"""The checks of what the pipeline needs from every detector: right shapes, repeatable scores, and so on."""

import copy
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from esabench import plug_in_calls
from esabench.checker import scene
from esabench.checker.responses import Finding, FittedCopy
from esabench.pipeline.detector import Detector
from esabench.pipeline.saving import describe_failure
from esabench.protocols import Storable, offers, rows_read_ahead

PASSES, FAILS = "passes", "FAILS"
INPUTS = "inputs left unchanged"


def findings(detector: Detector, fitted: FittedCopy) -> Iterator[Finding]:
    per = "each target" if fitted.usual.scores.shape[1] > 1 else "each row"
    unscored = int(np.isnan(fitted.usual.scores).all(1).sum())
    detail = f"a score for {per}; {unscored} rows have none" if unscored else f"a score for {per}"
    yield Finding("", "shapes", PASSES, detail)
    checks = {
        INPUTS: _inputs,
        "determinism": _determinism,
        "saving and loading": _storing,
        "constant channels": _constant,
        "declared look-ahead": _look_ahead,
    }
    for title, check in checks.items():
        try:
            yield Finding("", title, *check(detector, fitted))
        except Exception as error:  # Whatever the detector raises here is the finding.
            yield Finding("", title, FAILS, describe_failure(error).message)


def _inputs(detector: Detector, fitted: FittedCopy) -> tuple[str, str]:
    for data, original in ((fitted.train, scene.training()), (fitted.test, scene.test())):
        if not all(np.array_equal(values, original.values) for values in (data.values, data.block(data.columns).T)):
            return FAILS, "it writes to the telemetry; work on a copy"
    return PASSES, ""


def _determinism(detector: Detector, fitted: FittedCopy) -> tuple[str, str]:
    if fitted.responds_otherwise(scene.test()):
        return FAILS, "scoring the same rows twice gives other results; seed it, and keep no state between calls"
    if fitted.usual.differs(FittedCopy(detector, scene.training()).usual):
        return FAILS, "a second fit gives other results; name `seed` in the constructor, and draw from it alone"
    return PASSES, ""


def _storing(detector: Detector, fitted: FittedCopy) -> tuple[str, str]:
    model = fitted.detector.model
    if not offers(model, Storable):
        return "skipped", "it has no save and load, so only its scores are cached"
    with TemporaryDirectory() as folder:
        plug_in_calls.save(model, Path(folder, "model"))
        try:
            fitted.detector.model = plug_in_calls.loaded(copy.deepcopy(detector.model), Path(folder, "model"))
            if fitted.responds_otherwise(scene.test()):
                return FAILS, "the loaded model scores otherwise; save all that fit learns"
        finally:
            fitted.detector.model = model
    return PASSES, ""


def _constant(detector: Detector, fitted: FittedCopy) -> tuple[str, str]:
    own = FittedCopy(detector, scene.training().with_column(0, 0.5).with_column(scene.OTHER, 0))
    scores = own.respond(scene.test().with_column(0, 0.5).with_column(scene.OTHER, 0)).scores
    if (np.isfinite(fitted.usual.scores) & ~np.isfinite(scores)).any():
        return FAILS, "scores turn NaN or infinite; esabench.Standardizer divides safely"
    return PASSES, ""


def _look_ahead(detector: Detector, fitted: FittedCopy) -> tuple[str, str]:
    if fitted.responds_otherwise(scene.test()):
        return "skipped", "its scores do not repeat"
    measured, declared = fitted.read_ahead.measured, _declared_rows(detector)
    if measured is None:
        return "skipped", "the probe could not tell"
    if declared is None:
        return "skipped", "it declares none, so rankings show what each run measures"
    if measured > declared:
        reads = "the whole test set" if measured >= scene.TEST_ROWS else measured
        return FAILS, f"it declares {declared} rows and reads {reads}; correct it, or rows_read_ahead"
    return PASSES, f"{declared} rows"


def _declared_rows(detector: Detector) -> int | None:
    """Return the look-ahead that the model and the threshold declare together, or None if either declares none."""
    by_models = [_declared_rows(member) for member in detector.members] or [rows_read_ahead(detector.model)]
    by_threshold = rows_read_ahead(detector.threshold)
    if by_threshold is None or None in by_models:
        return None
    return max(rows or 0 for rows in by_models) + by_threshold
