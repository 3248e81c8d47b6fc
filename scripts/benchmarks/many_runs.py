"""Listing and reporting thousands of stored runs: a sweep of one detector on the demo mission's test set."""

import os
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import esabench
from esabench.files import digest
from esabench.store.runs import RECORD, StoredRun, all_runs, seal
from scripts.benchmarks.commands import measure
from scripts.benchmarks.timing import Options, print_header, print_row, seconds


def run(options: Options) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = [f"paths.{name}={folder / name}" for name in ("data", "results")]
        for level in (2, 3, 5):
            esabench.run("global_std3", "mission=demo", f"detector.threshold.level={level}", "device=cpu", *paths)
        for count in (200, 2000):
            write_sweep(all_runs(folder / "results"), folder / str(count), count)
        few, many = seconds(*(partial(esabench.results, folder / name) for name in ("200", "2000")), repeats=1)
        print_header("work", "time", "target", "met")
        print_row("`results()` on 200 runs", f"{few:.2f} s", "", "")
        is_met = many <= min(3, 12 * few)
        print_row("on 2,000 runs", f"{many:.2f} s, {many / few:.1f} x", "3 s, 12 x", "yes" if is_met else "NO")
        report = measure(folder, "report", "paths.results=2000", "figures=true").seconds
        print_row("`esabench report` on 2,000 runs", f"{report:.1f} s", "30 s", "yes" if report <= 30 else "NO")


def write_sweep(real: list[StoredRun], results: Path, count: int) -> None:
    """Store `count` copies of some real runs, each with a key and a threshold level of its own."""
    for number in range(count):
        original, key = real[number % len(real)], digest(number)
        folder = results.joinpath(*original.folder.parts[-4:-1], f"{original.detector}-{key}")
        shutil.copytree(
            original.folder, folder, ignore=shutil.ignore_patterns(RECORD, "config.yaml"), copy_function=os.link
        )
        detector = original.config["detector"]
        detector = detector | {"threshold": detector["threshold"] | {"level": 2 + number / 1000}}
        seal(folder, original.config | {"detector": detector}, replace(original.record, key=key))
