import argparse
import importlib
import platform
from pathlib import Path

from esabench.pipeline.resources.devices import gpu_count
from esabench.threads import thread_count
from scripts.benchmarks.timing import Options, print_header

RATIOS = ["resampling", "aspects", "sample_metrics", "classical", "networks"]
STUDIES = [
    "coverage",
    "checks",
    "probe",
    "memory",
    "wide_csv",
    "raw_rules",
    "recommended",
    "monitor",
    "real_networks",
    "tsb_ad",
    "network_scale",
    "workers",
    "pruning",
    "many_jobs",
    "many_runs",
    "full_size",
    "gpu_jobs",
]

parser = argparse.ArgumentParser("scripts/bench", description="Measures the figures in the docs.")
parser.add_argument(
    "groups",
    nargs="*",
    metavar="GROUP",
    help=f"speed against baselines, the default: {', '.join(RATIOS)}; longer studies: {', '.join(STUDIES)}",
)
parser.add_argument("--device", default="cuda:0" if gpu_count() else "cpu")
parser.add_argument("--real", type=Path, help="a folder of real data (see docs/performance.md); else it is simulated")
parser.add_argument("--scratch", type=Path, default=Path("data/bench"), help="for the replicas: about 25 GB")
arguments = parser.parse_args()
if unknown := set(arguments.groups) - {*RATIOS, *STUDIES}:
    parser.error(f"unknown group {unknown.pop()}")

groups = [group for group in RATIOS + STUDIES if group in (arguments.groups or RATIOS)]
print(f"{platform.machine()}, {thread_count()} threads, device {arguments.device}")
if groups[0] in RATIOS:
    print_header("work", "ours", "baseline", "ratio", "target", "met")
for group in groups:
    importlib.import_module(f"scripts.benchmarks.{group}").run(
        Options(arguments.device, arguments.real, arguments.scratch)
    )
