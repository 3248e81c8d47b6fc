"""Our detectors beside TSB-AD's own of the same methods, on ASD: mean VUS-PR, and the time to fit and score."""

import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import esabench
from esabench.config.composing import Configs
from esabench.console import quiet
from esabench.pipeline.job import Job
from scripts.benchmarks.inputs import custom_mission
from scripts.benchmarks.timing import Options, print_header, print_row

BATCH, STEPS, CHANNELS = 128, 54, 19  # TSB-AD's batch size, and the steps in its epoch on ASD.
# By our name: the epochs, TSB-AD's class and its arguments. The first is the window, which ours takes too.
METHODS = {
    "tcn": (3, "CNN", {"window_size": 32, "feats": CHANNELS, "epochs": 4}),  # It trains one epoch less than this.
    "usad": (3, "USAD", {"win_size": 12, "lr": 0.001, "feats": CHANNELS, "epochs": 3}),
    "tranad": (2, "TranAD", {"win_size": 10, "lr": 0.001, "feats": CHANNELS, "epochs": 2}),
    "omni_anomaly": (3, "OmniAnomaly", {"win_size": 16, "lr": 0.002, "feats": CHANNELS, "epochs": 3}),
    "timesnet": (1, "TimesNet", {"win_size": 48, "lr": 0.0001, "enc_in": CHANNELS, "epochs": 1}),
    "kmeans": (None, "KMeansAD", {"window_size": 40, "k": 10, "stride": 1}),
    "sub_pca": (None, "PCA", {"slidingWindow": 100, "n_components": 0.25}),
}

Series = tuple[esabench.Telemetry, esabench.Telemetry, np.ndarray]


def run(options: Options) -> None:
    python = os.environ.get("ESABENCH_TSB_PYTHON")
    if not python:
        raise SystemExit("This study needs ESABENCH_TSB_PYTHON, the Python of an environment with TSB-AD.")
    folders = sorted(each for each in (options.need_real() / "asd").iterdir() if each.is_dir())
    series, totals = [_load(folder) for folder in folders], np.zeros(2)
    print_header("method", "window", "epochs", "our VUS-PR", "TSB-AD's", "within 0.02", "our time", "TSB-AD's")
    for name, (epochs, theirs, arguments) in METHODS.items():
        window = next(iter(arguments.values()))
        keys = [f"detector={name}", f"detector.model.window={window}"]
        if epochs:  # A training window of tcn holds 16 forecasts.
            batch = BATCH // 16 if name == "tcn" else BATCH
            keys += [f"max_epochs={epochs}", f"max_steps={STEPS}", f"detector.model.batch_size={batch}"]
        scores, seconds = zip(_ours(keys, series, options.device), _theirs(python, theirs, arguments, series))
        means = [np.mean([_vus_pr(truth, own) for (*_, truth), own in zip(series, each)]) for each in scores]
        met = "yes" if means[0] >= means[1] - 0.02 else "NO"
        print_row(
            name, window, epochs or "", *(f"{mean:.3f}" for mean in means), met, *(f"{each:.1f} s" for each in seconds)
        )
        totals += seconds
    print_row("all", "", "", "", "", "", *(f"{each:.1f} s" for each in totals))
    print(f"\nOurs take {totals[0] / totals[1]:.2f} of TSB-AD's time; the target is at most 0.5.")


def _load(folder: Path) -> Series:
    train, test = esabench.load(*custom_mission(folder, ["mission.test_start=2020-03-01"]))
    labels, truth = pd.read_csv(folder / "labels.csv"), np.zeros(len(test), bool)
    for start, end in zip(
        *(pd.to_datetime(labels[key]).to_numpy("datetime64[ns]") for key in ("StartTime", "EndTime"))
    ):
        truth |= (test.times >= start) & (test.times <= end)
    return train, test, truth


def _vus_pr(truth: np.ndarray, scores: np.ndarray) -> float:
    by_row = scores if scores.ndim == 1 else np.fmax.reduce(scores, axis=1)
    return esabench.score_samples(truth, scores=np.nan_to_num(by_row, nan=np.nanmin(by_row)))["vus_pr"]


def _ours(keys: list[str], series: list[Series], device: str) -> tuple[list[np.ndarray], float]:
    """It scores the training rows too, as TSB-AD does."""
    job, scores = Job(Configs().resolve("run", keys)), []
    with quiet():
        job.detector_on(device).fit(series[0][0][:1000])  # Importing and compiling are not the detector's time.
        began = time.perf_counter()
        for train, test, _ in series:
            model = job.build("model", device)
            model.fit(train)
            model.score(train)
            scores.append(model.score(test))
    return scores, time.perf_counter() - began


def _theirs(python: str, name: str, arguments: dict, series: list[Series]) -> tuple[list[np.ndarray], float]:
    arrays = {}
    for number, (train, test, _) in enumerate(series):
        arrays |= {f"train{number}": train.values.astype(float), f"test{number}": test.values.astype(float)}
    with TemporaryDirectory() as folder:
        np.savez(f"{folder}/series.npz", **arrays)
        script = Path(__file__).with_name("tsb_ad_side.py")
        command = [python, "-I", script, name, json.dumps(arguments), "series.npz", "results.npz"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        results = dict(np.load(f"{folder}/results.npz"))
    numbers = range(len(series))
    return [results[f"scores{n}"] for n in numbers], float(sum(results[f"seconds{n}"] for n in numbers))
