"""`detector=recommended`: NASA's leaderboard, what each part adds, false alarms in December, and its cost."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import esabench
from esabench.console import quiet
from esabench.detectors.recommended.model import PARTS
from scripts.benchmarks.commands import measure
from scripts.benchmarks.full_size import prepare
from scripts.benchmarks.raw_rules import december
from scripts.benchmarks.timing import Options, print_header, print_row

_GROUPS = ("SMAP", "MSL", "both")


def run(options: Options) -> None:
    streams = options.need_real().absolute() / "smap-msl-original.zip"
    leaderboard(streams)
    parts(streams)
    with TemporaryDirectory() as scratch, quiet():
        december(options.need_real(), Path(scratch), ["recommended", "missing_samples"])
    replica(options)


def leaderboard(streams: Path) -> None:
    print_header("streams", "detector", "found", "missed", "false alarms", "`event_f`", "95% interval", "`count_f`")
    with TemporaryDirectory() as scratch:
        boards = _boards(streams, Path(scratch), "detectors=[recommended,sliding_distance,robust_limits]")
    for group, board in boards.items():
        for row in board.itertuples():
            counts = (f"{count:.0f}" for count in (row.found, row.missed, row.false_alarms))
            interval = f"{row.event_f_low:.2f} to {row.event_f_high:.2f}"
            print_row(group, f"`{row.detector}`", *counts, f"{row.event_f:.3f}", interval, f"{row.count_f:.3f}")


def parts(streams: Path) -> None:
    print_header("without", *(f"{group}: found, false alarms, `event_f`" for group in _GROUPS))
    with TemporaryDirectory() as scratch:
        for part in ("", *PARTS):
            boards = _boards(streams, Path(scratch), "detectors=[recommended]", f"detector.model.without=[{part}]")
            rows = [board.iloc[0] for board in boards.values()]
            cells = [f"{row.found:.0f}, {row.false_alarms:.0f}, {row.event_f:.3f}" for row in rows]
            print_row(f"`{part}`" if part else "nothing", *cells)


def replica(options: Options) -> None:
    print_header("simulated replica of Mission1", "time", "peak memory", "target", "met")
    folder, benchmark = prepare("mission1", options)
    print_row("lightweight", *measure(folder, *benchmark, "detectors=[recommended]").cells(minutes=3))


def _boards(streams: Path, folder: Path, *keys: str) -> dict[str, pd.DataFrame]:
    """Return the leaderboards of one command, by group."""
    with TemporaryDirectory() as results:
        collection = ["collection=smap_msl", f"collection.path={streams}", "chance=false"]
        measure(folder, "benchmark", *collection, f"paths.results={results}", *keys)
        apart, both = esabench.leaderboard(results, by_group=True), esabench.leaderboard(results)
    return {"SMAP": apart[apart["group"] == "SMAP"], "MSL": apart[apart["group"] == "MSL"], "both": both}
