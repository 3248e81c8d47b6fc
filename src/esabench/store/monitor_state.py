"""A monitor's state, as one file of JSON and arrays. It is replaced in one step, and reading it runs no stored code."""

import json
import os
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from esabench.errors import EsabenchError, first_line, require, require_format
from esabench.files import atomic
from esabench.store.object_codec import StateReader, StateWriter
from esabench.store.trust import Trust

FORMAT = 1
FILE = "monitor.npz"


def save_state(folder: Path, run_key: str, state: dict[str, Any]) -> None:
    """Write the state of a run's monitor. It replaces only an earlier state of that run."""
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file; a monitor's state needs a folder.")
    if (folder / FILE).exists():
        _read(folder / FILE, run_key)
    writer = StateWriter()
    description = json.dumps({"format": FORMAT, "run": run_key, "state": writer.write(state)})
    with atomic(folder / FILE) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, description=np.frombuffer(description.encode(), np.uint8), **writer.arrays)
        file.flush()
        os.fsync(file.fileno())


def open_state(folder: Path, run_key: str, trust: Trust) -> dict[str, Any]:
    """Return what `save_state` wrote for this run."""
    require((folder / FILE).is_file(), f"{folder} has no {FILE}; give a folder that a monitor's save wrote.")
    description, arrays = _read(folder / FILE, run_key)
    state: dict[str, Any] = StateReader(arrays, trust).read(description["state"])
    return state


def _read(file: Path, run_key: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """A zip holds a checksum of each array, so damage shows."""
    try:
        with file.open("rb") as content, np.lib.npyio.NpzFile(content, allow_pickle=False) as stored:
            arrays = dict(stored)
        description = json.loads(arrays["description"].tobytes())
        version, run = int(description["format"]), description["run"]
    except (BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise EsabenchError(
            f"{file} is damaged, or no monitor's state ({first_line(error)}); restore it, or give another folder."
        ) from error
    require_format(version, FORMAT, file)
    require(run == run_key, f"{file} is the state of another run's monitor; give each run a folder of its own.")
    return description, arrays
