"""A whole `tune` command on two workers against one. It needs two idle cores."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from scripts.benchmarks.timing import Options, faster, print_header

_TRIALS = 24
_DETECTOR = ["detector=windowed_iforest", "detector.model.n_estimators=100", "device=cpu"]
# Only the forest's seed is searched, so that every trial is the same amount of work, whichever the search draws.
_SEARCH = ["search=null", "++search.model.seed={low:0,high:1000000}", "figures=false", "hydra/launcher=joblib"]


def run(options: Options) -> None:
    with TemporaryDirectory() as folder:

        def seconds(*arguments: str) -> float:
            began, command = time.perf_counter(), [sys.executable, "-m", "esabench", *arguments, *_DETECTOR]
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
            return time.perf_counter() - began

        seconds("run")  # It simulates the demo, and compiles the loops.
        search = ["tune", *_SEARCH, f"trials={_TRIALS}", "force=true"]
        one, two = (seconds(*search, f"hydra.launcher.n_jobs={count}") for count in (1, 2))
    print_header("work", "ours", "baseline", "ratio", "target", "met")
    faster(f"`tune`, {_TRIALS} trials of one thread, on two workers", two, "one worker", one, 1.7)
