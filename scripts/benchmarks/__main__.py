import argparse
import importlib
import platform
from pathlib import Path

from esabench.pipeline.devices import gpu_count
from esabench.threads import thread_count
from scripts.benchmarks.timing import Options

QUICK = ["resampling", "aspects", "classical", "networks"]

parser = argparse.ArgumentParser("scripts/bench", description="Times esabench against baselines in the same run.")
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(QUICK)} (the default is all)")
parser.add_argument("--device", default="cuda:0" if gpu_count() else "cpu")
parser.add_argument("--tables", type=Path, help="Mission1's tables; without them, labels are simulated")
parser.add_argument("--rows", type=Path, help="Mission1 rows as a wide Parquet file; without it, rows are simulated")
arguments = parser.parse_args()
if unknown := set(arguments.groups) - set(QUICK):
    parser.error(f"unknown group {unknown.pop()}")

print(f"{platform.machine()}, {thread_count()} threads, device {arguments.device}\n")
print("| work | ours | baseline | ratio | target | met |\n|---|---|---|---|---|---|")
for group in arguments.groups or QUICK:
    importlib.import_module(f"scripts.benchmarks.{group}").run(
        Options(arguments.device, arguments.tables, arguments.rows)
    )
