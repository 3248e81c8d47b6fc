"""Robust limits and the sliding distance on real telemetry, beside GlobalSTD."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import esabench
from esabench.console import quiet
from scripts.benchmarks.inputs import DECEMBER, LIGHTWEIGHT, STREAM, custom_mission
from scripts.benchmarks.timing import Options, print_header, print_row

DETECTORS = ("robust_limits", "sliding_distance", "global_std5")


def run(options: Options) -> None:
    with TemporaryDirectory() as scratch, quiet():
        paths = [f"paths.data={scratch}", f"paths.results={scratch}/results", "device=cpu"]
        _december(options.need_real() / "mission1-december-2013", paths)
        _streams(options.need_real() / "smap-msl", paths)


def _december(folder: Path, paths: list[str]) -> None:
    print_header("December 2013", "false alarms, channels 41-46", "all 58 targets")
    for detector in DETECTORS:
        runs = [
            esabench.run(detector, *custom_mission(folder, DECEMBER), *paths, f"channels={channels}")
            for channels in (f"[{','.join(LIGHTWEIGHT)}]", "full")
        ]
        print_row(detector, *(run.metrics["false_alarms"] for run in runs))


def _streams(root: Path, paths: list[str]) -> None:
    print_header("SMAP and MSL", "streams", "events found", "false alarms", "mean event-wise F0.5", "too short")
    for detector in DETECTORS:
        results, short = [], []
        for folder in sorted(path for path in root.iterdir() if path.is_dir()):
            try:
                results.append(esabench.run(detector, *custom_mission(folder, STREAM), *paths).metrics)
            except esabench.EsabenchError as error:
                if "too short" not in str(error):
                    raise
                short.append(folder.name)
        table = pd.DataFrame(results)
        found = f"{table['detected_events'].sum()} of {table['events'].sum()}"
        mean = f"{table['event_f'].mean():.3f}"
        print_row(detector, len(table), found, table["false_alarms"].sum(), mean, ", ".join(short) or "none")
