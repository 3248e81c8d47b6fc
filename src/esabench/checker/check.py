"""Checking a detector: first what the pipeline needs from it, such as repeatable scores, then the requirements."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from esabench import plug_in_calls
from esabench.checker import requirements, scene
from esabench.checker.responses import Finding, FittedCopy
from esabench.config.composing import Configs
from esabench.config.overrides import key_of, override, partition
from esabench.config.settings import setting
from esabench.console import quiet
from esabench.errors import EsabenchError, require_known
from esabench.pipeline.detector import Detector
from esabench.pipeline.job import BUDGET, Job
from esabench.pipeline.resources import devices
from esabench.pipeline.saving import describe_failure
from esabench.protocols import Storable, offers, rows_read_ahead

_KEYS = ("detector", "threshold", "post", "seed", "device", *BUDGET)
PASSES, FAILS = "passes", "FAILS"
INPUTS = "inputs left unchanged"


def job_to_check(configs: Configs, arguments: Sequence[str], objects: Mapping[str, object] | None = None) -> Job:
    """Return the job to check. A network gets the short budget of check.yaml, unless the arguments give it another."""
    _, others = partition(arguments, _KEYS)
    for text in others:
        require_known("key of check", key_of(text), _KEYS)
    given = [key_of(text).removeprefix("detector.model.") for text in arguments]
    budget = [override(key, value) for key, value in configs.resolve("check", []).items() if key not in given]
    return Job(configs.resolve("run", [*budget, *arguments]), objects=objects)


def check(job: Job) -> list[Finding]:
    with devices.claim(job.device) as device:
        return _findings(job, job.detector_on(device))


def _findings(job: Job, detector: Detector) -> list[Finding]:
    declared = setting(job.config, "detector.declares", dict, optional=True) or {}
    for name in declared:
        require_known("requirement", name, requirements.TITLES)
    with quiet():
        try:
            fitted = FittedCopy(detector, scene.training())
        except EsabenchError as error:
            return [Finding("", "shapes" if "returned" in str(error) else "running", FAILS, str(error))]
        except ValueError as error:
            if "read-only" not in str(error):
                raise
            return [Finding("", INPUTS, FAILS, "it writes to read-only telemetry; work on a copy")]
        return [*_contract(detector, fitted), *requirements.findings(detector, fitted, declared)]


def _contract(detector: Detector, fitted: FittedCopy) -> Iterator[Finding]:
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
    model = original = fitted.detector.model
    if not offers(model, Storable):
        return "skipped", "it has no save and load, so only its scores are cached"
    with TemporaryDirectory() as folder:
        plug_in_calls.save(model, Path(folder, "model"))
        try:
            fitted.detector.model = plug_in_calls.loaded(copy.deepcopy(detector.model), Path(folder, "model"))
            if fitted.responds_otherwise(scene.test()):
                return FAILS, "the loaded model scores otherwise; save all that fit learns"
        finally:
            fitted.detector.model = original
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
