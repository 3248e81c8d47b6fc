"""The jobs that call for a GPU, on the replica of Mission1. A CPU gets a taste of each, and no target."""

import re

from scripts.benchmarks.commands import measure
from scripts.benchmarks.full_size import HEADER, prepare
from scripts.benchmarks.timing import Options, print_header, print_row

_SHORT_NETWORKS = [
    "detectors=networks",
    "max_epochs=3",
    "max_steps=200",
    "overrides.telemanom_esa.model.mode=streaming",
    "overrides.telemanom_esa_pruned.model.mode=streaming",
]


def run(options: Options) -> None:
    print_header(*HEADER)
    folder, benchmark = prepare("mission1", options)
    knn = [*benchmark, "channels=full", "detector=knn"]
    if options.device == "cpu":
        networks = measure(folder, *benchmark, *_SHORT_NETWORKS)
        print_row("mission1", "lightweight, both networks: 3 epochs of 200 steps, streaming", *networks.cells(), "")
        start = measure(folder, *knn, "timeout=3min")
        print_row("mission1", "full, KNN's first 3 minutes", *start.cells(), *re.findall("KNN's search.*", start.log))
    else:
        eleven = measure(folder, *benchmark, "detectors=paper")
        print_row("mission1", "lightweight, all eleven", *eleven.cells(minutes=15), "")
        print_row("mission1", "full, KNN", *measure(folder, *knn).cells(minutes=20), "")
