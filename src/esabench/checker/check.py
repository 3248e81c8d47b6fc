"""All checks of one detector."""

from collections.abc import Mapping, Sequence

from esabench.checker import contract, requirements, scene
from esabench.checker.responses import Finding, FittedCopy
from esabench.config.composing import Configs
from esabench.config.overrides import key_of, override, partition
from esabench.config.settings import setting
from esabench.console import quiet
from esabench.errors import EsabenchError, require_known
from esabench.pipeline.detector import Detector
from esabench.pipeline.job import BUDGET, Job
from esabench.pipeline.resources import devices

_KEYS = ("detector", "threshold", "post", "seed", "device", *BUDGET)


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
            return [Finding("", "shapes" if "returned" in str(error) else "running", contract.FAILS, str(error))]
        except ValueError as error:
            if "read-only" not in str(error):
                raise
            return [Finding("", contract.INPUTS, contract.FAILS, "it writes to read-only telemetry; work on a copy")]
        return [*contract.findings(detector, fitted), *requirements.findings(detector, fitted, declared)]
