"""Timing a whole command, in a process of its own."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from esabench.console import duration, size


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_memory: int
    """The summed anonymous memory of all its processes, which leaves out mapped files."""
    log: str

    def cells(self, minutes: float | None = None, gigabytes: float | None = None) -> list[str]:
        """Return the time, the memory, the target and whether it is met."""
        limits, met = [], True
        if minutes is not None:
            limits.append(duration(60 * minutes))
            met = met and self.seconds <= 60 * minutes
        if gigabytes is not None:
            limits.append(f"{gigabytes:g} GB")
            met = met and self.peak_memory <= gigabytes * 1e9
        verdict = "yes" if met else "NO"
        return [duration(self.seconds), size(self.peak_memory), ", ".join(limits), verdict if limits else ""]


def measure(folder: Path, *arguments: str) -> Measurement:
    """Run `esabench ARGUMENTS` in a folder. It may end at its own time limit, but must not fail otherwise."""
    began, peak, log = time.perf_counter(), 0, folder / "log.txt"
    with log.open("w") as output:
        command = [sys.executable, "-m", "esabench", *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, _memory(process.pid))
            time.sleep(0.1)
    if process.returncode and "Stopped after" not in log.read_text():
        raise SystemExit(f"esabench {' '.join(arguments)} failed; see {log}")
    return Measurement(time.perf_counter() - began, peak, log.read_text())


def _memory(pid: int) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total
