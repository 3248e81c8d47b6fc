"""What a job costs beyond its detector: collections of small series, and the dry run of the paper's Table 2."""

import sys
import time
from pathlib import Path
from subprocess import run as run_process
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from esabench.console import size
from scripts.benchmarks.commands import measure
from scripts.benchmarks.timing import Options, print_header, print_row

_CHEAP = ["detectors=[global_std3,global_std5,hbos,robust_limits]", "chance=false"]


def run(options: Options) -> None:
    began = time.perf_counter()
    run_process([sys.executable, "-c", "import pandas, numba, hydra"], check=True)
    baseline = time.perf_counter() - began
    print(f"\nThe baseline is a Python that imports pandas, numba and Hydra: {baseline:.2f} s.")
    print_header("work", "time", "baselines", "target", "met")

    def row(work: str, seconds: float, target: float) -> None:
        print_row(
            work,
            f"{seconds:.1f} s",
            f"{seconds / baseline:.1f}",
            f"{target:.0f} s",
            "yes" if seconds <= target else "NO",
        )

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        dry_run = measure(folder, "benchmark", "experiment=paper_table2", "dry_run=true")
        row("the dry run of `paper_table2`", dry_run.seconds, 3)
        nasa = options.need_real().absolute() / "smap-msl-original.zip"
        keys = ["benchmark", "collection=smap_msl", f"collection.path={nasa}", f"device={options.device}", *_CHEAP]
        row("320 jobs on NASA's 80 streams, from a cold store", measure(folder, *keys).seconds, 30)
        row("the same, cached", measure(folder, *keys).seconds, 5)

        hundred, thousand = (_simulated(folder / str(count), count) for count in (100, 1000))
        print_row("one detector on 100 simulated series", f"{hundred:.1f} s", f"{hundred / baseline:.1f}", "", "")
        page = size(next(folder.glob("1000/results/reports/*/report.html")).stat().st_size)
        row(f"on 1,000 of them; the page has {page}", thousand, 10 * hundred)


def _simulated(folder: Path, count: int) -> float:
    """Return the seconds that a collection of this many series of 2,000 rows takes."""
    (folder / "series").mkdir(parents=True)
    rng, labels = np.random.default_rng(0), (np.arange(2000) // 20 == 75).astype(int)
    for number in range(count):
        table = pd.DataFrame({"Data": rng.normal(size=2000) + rng.uniform(0, 8) * labels, "Label": labels})
        table.to_csv(folder / f"series/{number}_Simulated_id_{number}_Sensor_tr_1000_1st_1500.csv", index=False)
    keys = ["collection=tsb_ad", "collection.path=series", "detectors=[hbos]", "chance=false", "device=cpu"]
    return measure(folder, "benchmark", *keys).seconds
