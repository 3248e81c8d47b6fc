"""`detector=recommended`: the four collections by halves, false alarms in December, and its cost."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from esabench.console import quiet
from esabench.metrics.event_wise import corrected_precision
from esabench.metrics.ratios import f_score
from esabench.store.runs import all_runs
from scripts.benchmarks.commands import measure
from scripts.benchmarks.full_size import prepare
from scripts.benchmarks.raw_rules import december
from scripts.benchmarks.timing import Options, print_header, print_row

_COLLECTIONS = {
    "NASA": ("smap-msl-original.zip", "collection=smap_msl"),
    "NAB": ("nab.zip", "collection=nab"),
    "SKAB": ("skab.zip", "collection=skab"),
    "ASD": ("asd", "collection=folder", "mission.test_start=2020-03-01"),
}


def run(options: Options) -> None:
    real = options.need_real().absolute()
    print_header("collection", "series", "found", "false alarms", "`event_f`", "`channel_f`")
    for name, (file, *keys) in _COLLECTIONS.items():
        with TemporaryDirectory() as scratch:
            keys += [f"collection.path={real / file}", "detectors=[recommended]", "chance=false", "figures=false"]
            measure(Path(scratch), "benchmark", *keys)
            print_halves(name, Path(scratch, "results"))
    with TemporaryDirectory() as scratch, quiet():
        december(real, Path(scratch), ["recommended", "missing_samples"])
    replica(options)


def print_halves(collection: str, results: Path) -> None:
    """Print the pooled results of the series that the detector was developed on, of the others, and of all."""
    rows = [vars(run.record) | vars(run.record.part_of) | run.metrics for run in all_runs(results)]
    runs = pd.DataFrame(rows).sort_values("series", ignore_index=True)
    is_development = runs["group"] == "MSL" if collection == "NASA" else runs.index % 2 == 0
    for title, part in {"development": runs[is_development], "held out": runs[~is_development], "all": runs}.items():
        found, events, false_alarms = (part[name].sum() for name in ("detected_events", "events", "false_alarms"))
        seconds = part["alarmed_nominal_seconds"].sum(), part["nominal_seconds"].sum()
        event_f = f_score(corrected_precision(found, false_alarms, *seconds), found / events, 0.5)
        channel_f = f"{(part['channel_f'] * part['events']).sum() / events:.3f}" if collection == "ASD" else ""
        print_row(collection, title, f"{found:.0f} of {events:.0f}", f"{false_alarms:.0f}", f"{event_f:.3f}", channel_f)


def replica(options: Options) -> None:
    print_header("simulated replica of Mission1", "time", "peak memory", "target", "met")
    folder, benchmark = prepare("mission1", options)
    print_row("lightweight", *measure(folder, *benchmark, "detectors=[recommended]").cells(minutes=3))
