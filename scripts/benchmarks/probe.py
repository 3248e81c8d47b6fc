"""What the probe of look-ahead adds to scoring and thresholding, on the checker's simulated telemetry."""

import sys
from functools import partial

from esabench.checker import scene
from esabench.checker.check import job_to_check
from esabench.config.composing import Configs
from esabench.console import quiet
from esabench.data.telemetry import Telemetry
from esabench.pipeline.detector import Detector
from esabench.probe.measure import probe_model, probe_threshold
from esabench.probe.snapshot import Snapshot
from scripts.benchmarks.timing import Options, print_header, print_row, seconds

ROWS = 20_000
CASES = {
    "global_std5": [],
    "knn": [],
    "recommended": [],
    "timeeval": [f"detector.model.command=['{sys.executable}',examples/timeeval_limits.py]"],
    "dc_vae_esa_std5": ["max_steps=1"],
    "telemanom_esa": ["max_steps=1", "detector.model.mode=windowed"],
}


def run(options: Options) -> None:
    print_header("detector", f"{ROWS:,} rows", "with the probe", "ratio")
    train, test = scene.training().telemetry(labelled=True), scene.test(ROWS).telemetry(labelled=False)
    for name, keys in CASES.items():
        detector = job_to_check(Configs(), [f"detector={name}", *keys]).detector_on(options.device)
        with quiet():
            detector.fit(train)
            calls = [partial(_score_and_flag, detector, test, probe) for probe in (False, True)]
            plain, probed = seconds(*calls, repeats=1)
        print_row(f"`{name}`", f"{plain:.2f} s", f"{probed:.2f} s", f"{probed / plain:.2f}")


def _score_and_flag(detector: Detector, test: Telemetry, probe: bool) -> None:
    if not probe:
        detector.flag(detector.score(test), test)
        return
    model_before, threshold_before = Snapshot(detector.model), Snapshot(detector.threshold)
    scores = detector.score(test)
    flags = detector.flag(scores, test)
    probe_model(detector.model, model_before, test, scores)
    probe_threshold(detector.threshold, threshold_before, test, scores, flags)
