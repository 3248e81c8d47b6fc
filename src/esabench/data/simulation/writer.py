"""Writing a blueprint out as files in ESA-AD's layout."""

import pickle
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from esabench.console import progress
from esabench.data.mission.mission import SIMULATION_MARKER
from esabench.data.simulation.blueprint import Blueprint
from esabench.data.simulation.signals import generate
from esabench.errors import require
from esabench.files import atomic, write_json
from esabench.threads import thread_map


def write_mission(blueprint: Blueprint, out: Path) -> int:
    """Write a folder or, if `out` ends in .zip, an archive. Return the number of samples."""
    require(
        not out.exists() or (out.is_dir() and not any(out.iterdir())),
        f"{out} already exists; delete it or choose another out=.",
    )
    if out.suffix != ".zip":
        with atomic(out) as folder:
            return _write_folder(blueprint, folder)
    with (
        atomic(out) as file,
        TemporaryDirectory(dir=out.parent) as scratch,
        zipfile.ZipFile(file, "w") as archive,
    ):
        samples = _write_folder(blueprint, Path(scratch))
        for member in sorted(Path(scratch).rglob("*.*")):
            archive.write(member, f"{out.stem}/{member.relative_to(scratch).as_posix()}")
            member.unlink()
        return samples


def _write_folder(blueprint: Blueprint, folder: Path) -> int:
    """Write the mission's files, and return the number of samples."""
    for name in ("channels", "telecommands"):
        (folder / name).mkdir(parents=True)
    write_json(folder / SIMULATION_MARKER, {"simulated": True, "seed": blueprint.seed})
    for name, content in blueprint.tables.items():
        (folder / name).write_bytes(content)
    for name, times in blueprint.executions.items():
        index = pd.DatetimeIndex(times.view("datetime64[ns]"))
        _write_pickle(pd.DataFrame({name: np.ones(len(times), np.uint8)}, index), folder / "telecommands")

    def write_channel(index: int) -> int:
        frame = generate(blueprint, index)
        _write_pickle(frame, folder / "channels")
        return len(frame)

    total = 0
    with progress("Simulating", len(blueprint.channels)) as task:
        for samples in thread_map(write_channel, range(len(blueprint.channels)), most=4):
            total += samples
            task.advance()
    return total


def _write_pickle(frame: pd.DataFrame, folder: Path) -> None:
    name = frame.columns[0]
    frame.columns = pd.Index([name], dtype=object)
    require(name == Path(name).name, f"The name '{name}' cannot be a file's; rename it.")
    with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
        # A bare ZipInfo has a fixed date, so that one seed always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(name), pickle.dumps(frame, 5), zipfile.ZIP_DEFLATED, compresslevel=1)
