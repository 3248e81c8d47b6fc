"""False alarms of robust limits and the sliding distance on real telemetry, beside GlobalSTD."""

from pathlib import Path
from tempfile import TemporaryDirectory

import esabench
from esabench.console import quiet
from scripts.benchmarks.inputs import DECEMBER, LIGHTWEIGHT, custom_mission
from scripts.benchmarks.timing import Options, print_header, print_row


def run(options: Options) -> None:
    with TemporaryDirectory() as scratch, quiet():
        december(options.need_real(), Path(scratch), ["robust_limits", "sliding_distance", "global_std5"])


def december(real: Path, scratch: Path, detectors: list[str]) -> None:
    """Print each detector's alarms on rows that hold no event."""
    mission = custom_mission(real / "mission1-december-2013", DECEMBER)
    paths = [f"paths.data={scratch}", f"paths.results={scratch}/results", "device=cpu"]
    print_header("December 2013", "false alarms, channels 41-46", "all 58 targets")
    for detector in detectors:
        runs = [
            esabench.run(detector, *mission, *paths, f"channels={channels}")
            for channels in (f"[{','.join(LIGHTWEIGHT)}]", "full")
        ]
        print_row(f"`{detector}`", *(run.metrics["false_alarms"] for run in runs))
