"""The classical detectors, from archive to report, on simulated replicas of both missions."""

from pathlib import Path

import pandas as pd

import esabench
from esabench.console import size
from esabench.files import remove, size_of
from scripts.benchmarks.commands import measure
from scripts.benchmarks.replicas import write_replica
from scripts.benchmarks.timing import Options, print_header, print_row

HEADER = ["replica", "work", "time", "peak memory", "target", "met", "remark"]
_WITHOUT_KNN = "detectors=[global_std3,global_std5,hbos,pcc,iforest,windowed_iforest]"
_DECEMBER_ROWS = 73_641


def run(options: Options) -> None:
    print_header(*HEADER)
    for mission in ("mission1", "mission2"):
        folder, benchmark = prepare(mission, options)
        first = measure(folder, *benchmark, "detectors=classical")
        target = {"minutes": 4, "gigabytes": 3} if mission == "mission1" else {}
        print_row(mission, "lightweight, seven classical", *first.cells(**target), _knn_remark(mission, folder))
        again = measure(folder, *benchmark, "detectors=classical")
        print_row(mission, "the same again", *again.cells(minutes=1 / 6), "")

        remove(folder / "data")
        full = measure(folder, *benchmark, "channels=full", _WITHOUT_KNN)
        print_row(mission, "full, without KNN", *full.cells(gigabytes=8), _size_remark(folder))


def prepare(mission: str, options: Options) -> tuple[Path, list[str]]:
    """Return a folder that holds the mission's replica and nothing computed, and the command that ranks on it."""
    folder = options.scratch.absolute() / mission
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "replica.zip").exists():
        write_replica(mission, options.need_real(), folder / "replica.zip")
    remove(folder / "data")
    remove(folder / "results")
    keys = [f"mission={mission}", "mission.path=replica.zip", f"device={options.device}", "chance=false"]
    return folder, ["benchmark", *keys]


def _knn_remark(mission: str, folder: Path) -> str:
    """KNN's time, and the share of distinct rows, on which it depends."""
    parts = esabench.load(f"mission={mission}", f"mission.path={folder}/replica.zip", f"paths.data={folder}/data")
    rows = pd.concat([pd.util.hash_pandas_object(pd.DataFrame(part.values), index=False) for part in parts])
    month = rows[-_DECEMBER_ROWS:]
    (table,) = folder.glob("results/reports/*/report_tables/*/time_and_memory.csv")
    costs = pd.read_csv(table, index_col="detector")
    seconds = costs.loc["knn", ["fit (s)", "score training (s)", "score (s)"]].sum()
    return (
        f"KNN {seconds:.0f} s; distinct rows: {rows.nunique() / len(rows):.0%} of {len(rows):,}, "
        f"{month.nunique() / len(month):.1%} of the last {len(month):,}"
    )


def _size_remark(folder: Path) -> str:
    runs = esabench.results(folder / "results").set_index(["channels", "detector"])
    page = max(folder.glob("results/reports/*/report.html"), key=lambda file: file.stat().st_mtime)
    return (
        f"page {size(page.stat().st_size)}, "
        f"grid {size(size_of(folder / 'data/cache/grids'))}, "
        f"{runs['alarms']['full', 'global_std3']:,} GlobalSTD3 alarms"
    )
