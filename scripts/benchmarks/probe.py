"""What the probe of look-ahead adds to scoring and thresholding, on the checker's simulated telemetry."""

import sys
from functools import partial

from esabench.checker import scene
from esabench.checker.check import job_to_check
from esabench.checker.probe import Fitted
from esabench.config.composing import Configs
from esabench.console import quiet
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
            calls = [partial(Fitted(detector, train, probes).detect, test) for probes in (False, True)]
            plain, probed = seconds(*calls, repeats=1)
        print_row(f"`{name}`", f"{plain:.2f} s", f"{probed:.2f} s", f"{probed / plain:.2f}")
