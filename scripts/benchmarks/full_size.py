"""Whole commands on a simulated replica of Mission1, and on one of a tenth of its size."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from esabench.console import duration
from esabench.files import remove, size_of
from esabench.pipeline.runs import all_runs
from esabench.report.sheet import size
from scripts.benchmarks.timing import Options, print_header, print_row

WITHOUT_KNN = "detectors=[global_std3,global_std5,hbos,pcc,iforest,windowed_iforest]"
NETWORKS = ["detectors=networks", "max_epochs=3", "max_steps=200"] + [
    f"overrides.{name}.model.mode=streaming" for name in ("telemanom_esa", "telemanom_esa_pruned")
]


def run(options: Options) -> None:
    print_header("replica", "work", "time", "peak memory", "remark")
    for name, scale, period in (("tenth", 0.1, "300s"), ("whole", 1, "30s")):
        folder = options.scratch.absolute() / name
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "replica.zip").exists():
            tables = options.need_real().absolute() / "mission1-tables"
            _measure(folder, "simulate", f"like={tables}", f"scale={scale}", "out=replica.zip")
        keys = ["mission=mission1", "mission.path=replica.zip", f"mission.period={period}", f"device={options.device}"]
        _study(folder, ["benchmark", *keys, "chance=false"])


def _study(folder: Path, benchmark: list[str]) -> None:
    def row(work: str, *keys: str) -> list[str]:
        return [folder.name, work, *_measure(folder, *benchmark, *keys)]

    def page() -> str:
        return f"page {size((folder / 'results/report.html').stat().st_size)}"

    remove(folder / "data"), remove(folder / "results")
    print_row(*row("lightweight, seven classical", "detectors=classical"), page())
    print_row(*row("the same again", "detectors=classical"), "")
    print_row(*row("lightweight, both networks", *NETWORKS), page())
    remove(folder / "data")
    cells = row("full, without KNN", "channels=full", WITHOUT_KNN)
    runs = {run.detector: run for run in all_runs(folder / "results") if run.record["channels"] == "full"}
    grid, alarms = size(size_of(folder / "data/cache/grids")), runs["global_std3"].metrics["alarms"]
    print_row(*cells, f"{page()}, grid {grid}, {alarms:,} GlobalSTD3 alarms")
    print_row(*row("the same again", "channels=full", WITHOUT_KNN), "")
    cells = row("full, KNN's first 4 minutes", "channels=full", "detector=knn", "timeout=4min")
    print_row(*cells, "; ".join(re.findall(r"KNN's search.*", (folder / "log.txt").read_text())))


def _measure(folder: Path, *arguments: str) -> tuple[str, str]:
    """A command's wall time, and the peak of its processes' summed anonymous memory."""
    began, peak = time.perf_counter(), 0
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen([sys.executable, "-m", "esabench", *arguments], cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            peak = max(peak, _memory(process.pid))
            time.sleep(0.05)
    if process.returncode and "Stopped after" not in (folder / "log.txt").read_text():
        raise SystemExit(f"esabench {' '.join(arguments)} failed; see {folder / 'log.txt'}")
    return duration(time.perf_counter() - began), size(peak)


def _memory(pid: int | str) -> int:
    with suppress(OSError):  # It has just ended.
        own = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")).split()
        return 1024 * int(own[1] if own else 0) + sum(map(_memory, children))
    return 0
