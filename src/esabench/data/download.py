"""Fetching ESA-AD from Zenodo. This is the only module that imports zenodo-get (AGPL-3.0)."""

import hashlib
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from esabench.console import note, progress, warn
from esabench.errors import EsabenchError, first_line, require, require_known
from esabench.files import PARTIAL, remove

ATTEMPTS = 4
PAUSE_SECONDS = 5.0


@dataclass(frozen=True)
class Release:
    """One archive in one Zenodo record."""

    record: str
    size: int
    md5: str


RELEASES = {
    ("ESA-Mission1.zip", 2): Release("15237121", 3776246073, "9770ad12ed730238f37c42d5c27ab436"),
    ("ESA-Mission2.zip", 2): Release("15237121", 4098539932, "bfc72012691427d9327eb41f726ce45e"),
    ("ESA-Mission3.zip", 2): Release("15237121", 3734403444, "d63943f09c81378acd9fc5e565ecc66e"),
    ("ESA-Mission1.zip", 1): Release("12528696", 3776246054, "80750189d171f5f398fb3d96c49df12b"),
    ("ESA-Mission2.zip", 1): Release("12528696", 4098539912, "0b7505b7f0731ca037ee889ca2a520ce"),
    ("ESA-Mission3.zip", 1): Release("12528696", 3734403447, "34b8a8857e2242fb1f00b368b7421595"),
}


def release(archive: str, version: int) -> Release:
    require_known("mission.version", version, [number for name, number in RELEASES if name == archive])
    return RELEASES[archive, version]


def is_published(path: Path) -> bool:
    """Whether a file is, byte for byte, one of ESA-AD's archives."""
    sums = [r.md5 for r in RELEASES.values() if path.is_file() and r.size == path.stat().st_size]
    if not sums:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest() in sums


def find(archive: str, folder: Path) -> Path | None:
    """The archive or its unpacked folder, under its Zenodo name."""
    path = folder / archive
    return next((candidate for candidate in (path, path.with_suffix("")) if candidate.exists()), None)


def fetch(archive: str, version: int, folder: Path) -> Path:
    """Download an archive unless `folder` has it. It takes its name only once its checksum is right."""
    wanted = release(archive, version)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f".{archive}.lock"):
        if found := find(archive, folder):
            return found
        staging = folder.absolute() / f".{archive}{PARTIAL}"
        remove(staging)
        free = shutil.disk_usage(folder).free
        require(
            free > wanted.size,
            f"{archive} needs {wanted.size / 1e9:.1f} GB, but {folder} has {free / 1e9:.1f} GB free; "
            "make room or set paths.data.",
        )
        note(f"Downloading {archive} ({wanted.size / 1e9:.1f} GB) from Zenodo record {wanted.record} to {folder}")
        try:
            _download_with_retries(wanted, staging / archive)
            return (staging / archive).replace(folder / archive)
        finally:
            remove(staging)


def _download_with_retries(wanted: Release, file: Path) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return _download(wanted, file)
        except EsabenchError:
            raise
        except Exception as error:  # zenodo-get lets its HTTP client's errors through beside its own.
            if attempt == ATTEMPTS:
                raise EsabenchError(
                    f"Could not download {file.name} in {ATTEMPTS} attempts ({first_line(error)}); try again later, "
                    f"or get it from Zenodo record {wanted.record} yourself and set mission.path."
                ) from error
            warn(f"Attempt {attempt} at {file.name} failed ({first_line(error)}); starting over.")
            time.sleep(PAUSE_SECONDS * attempt)
    return None


def _download(wanted: Release, file: Path) -> None:
    remove(file)
    # chdir() undoes zenodo-get's change of the working directory however it ends.
    with chdir(Path.cwd()), _watching(file, wanted.size):
        _zenodo_get().download(
            record=wanted.record, output_dir=file.parent, file_glob=file.name, timeout=60.0, verbosity=0
        )
    require(file.exists(), f"Zenodo record {wanted.record} has no {file.name}; check mission.version.")
    if not is_published(file):
        raise ValueError("its size or md5 is not the published one")


def _zenodo_get() -> Any:
    """Import zenodo-get, which takes over Ctrl-C as it loads, and give Ctrl-C back."""
    handler = signal.getsignal(signal.SIGINT)
    import zenodo_get
    from loguru import logger

    if signal.getsignal(signal.SIGINT) is not handler:
        signal.signal(signal.SIGINT, handler)
    logger.disable("zenodo_get")
    return zenodo_get


@contextmanager
def _watching(file: Path, size: int) -> Iterator[None]:
    """Show a file's growth as progress."""
    done = threading.Event()

    def watch() -> None:
        seen = 0
        while not done.wait(0.5):
            with suppress(FileNotFoundError):
                before, seen = seen, file.stat().st_size
                task.advance(seen - before, f"{seen / 1e9:.2f} GB")

    with progress(file.name, size) as task:
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
