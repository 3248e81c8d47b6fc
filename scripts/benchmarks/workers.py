"""A search on two workers against one. It needs two idle cores."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import esabench
from scripts.benchmarks.timing import Options, faster, print_header

_TRIALS, _TREES = 16, 200
# The forest's seed is searched in place of its size, so that every trial is the same amount of work.
_DETECTOR = ["detector=windowed_iforest", "detector.model.max_samples=256", "detector.model.window=17", "device=cpu"]
_SEARCH = ["++search.model.seed={low:0,high:1000000}", "figures=false", "force=true", "hydra/launcher=joblib"]


def run(options: Options) -> None:
    with TemporaryDirectory() as folder:
        _command(folder, "run", "detector.model.n_estimators=1")  # It simulates the demo, and compiles the loops.
        (trials_on_one, all_on_one), (trials_on_two, all_on_two) = (_search(folder, count) for count in (1, 2))
    print_header("work", "ours", "baseline", "ratio", "target", "met")
    faster(f"{_TRIALS} one-thread trials, with the start of two workers", trials_on_two, "one", trials_on_one, 1.7)
    faster("the whole command, with the winner's test and the report", all_on_two, "one", all_on_one, 1.7)


def _search(folder: str, workers: int) -> tuple[float, float]:
    """Return the seconds from the first trial's start to the last one's end, and those of the whole command."""
    keys = [f"trials={_TRIALS}", f"detector.model.n_estimators={_TREES}", f"hydra.launcher.n_jobs={workers}"]
    began = time.perf_counter()
    _command(folder, "tune", *_SEARCH, *keys)
    seconds = time.perf_counter() - began
    trials = esabench.studies(Path(folder, "results"))[0].trials
    return (max(trial.datetime_complete for trial in trials) - trials[0].datetime_start).total_seconds(), seconds


def _command(folder: str, *arguments: str) -> None:
    command, environment = [sys.executable, "-m", "esabench", *arguments, *_DETECTOR], {"OMP_NUM_THREADS": "1"}
    subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, check=True)
